"""The baseline models that the two papers compare against."""
