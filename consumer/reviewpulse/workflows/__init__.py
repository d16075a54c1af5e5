"""The logic of the commands that combine files, scoring and Kafka. No module here prints or parses flags."""
