"""The names and definitions that the page shows for aspects, topics and refusal reasons."""

from dataclasses import dataclass

from reviewpulse.schema.records import ASPECTS, TOPICS

UNCLASSIFIED_TOPIC = "(no topic)"
"""The topic of a negative review or a request in which the model found no complaint."""

_ASPECT_DEFINITIONS = {
    "staff": "Everyone who works there",
    "collection": "What there is to read, and its condition",
    "space": "The building, seating, noise, comfort and hygiene",
    "technology": "Wifi, machines, the catalogue, website and app",
    "access": "Opening hours, getting there, charges and rules",
    "events": "Classes, talks, exhibitions and children's sessions",
    "plot": "The story, its writing and its characters",
    "acting": "The cast and their performances",
    "direction": "The director's work",
    "visuals": "Camera work, effects and costumes",
    "sound": "Music and dubbing",
    "pacing": "Editing, rhythm and length",
}


@dataclass(frozen=True)
class TopicDescription:
    name: str
    definition: str


_TOPIC_DESCRIPTIONS = {
    topic: TopicDescription(name, definition)
    for topic, name, definition in (
        ("staff", "Staff", _ASPECT_DEFINITIONS["staff"]),
        ("books", "Books", "Choice, copies, condition and shelving of physical items"),
        ("e_resources", "E-resources", "Anything read online, from e-books to databases"),
        ("seating", "Seating", "Finding a seat or a desk, and its comfort"),
        ("study_rooms", "Study rooms", "Rooms for groups and meetings, and their booking"),
        ("noise", "Noise", "How quiet it is"),
        ("temperature", "Temperature", "Heat, cold and fresh air"),
        ("cleanliness", "Cleanliness", "Litter, odours and pests"),
        ("toilets", "Toilets", "Their number and their state"),
        ("power_outlets", "Power outlets", "Somewhere to charge a device"),
        ("building", "Building", "Its look, light, layout, signs and lifts"),
        ("safety", "Safety", "Theft, security and the conduct of other visitors"),
        ("food_drink", "Food and drink", "What is on offer, and what may be brought in"),
        ("children_area", "Children's area", "Rooms and equipment for children and teenagers"),
        ("wifi", "Wifi", "Speed, coverage and signing in"),
        ("computers", "Computers", "Machines for visitors, and their software"),
        ("printing", "Printing", "Printing, copying and scanning, and what they cost"),
        ("website", "Website", "The site, the app and the online catalogue"),
        ("hours", "Opening hours", "When it is open, and closures"),
        ("location", "Location", "Getting there and parking"),
        ("borrowing", "Borrowing", "Membership, loans, holds, fines, queues and entry rules"),
        ("events", "Events", _ASPECT_DEFINITIONS["events"]),
        (UNCLASSIFIED_TOPIC, "No topic", "Complaints that fit none of the topics"),
    )
}

REFUSAL_DESCRIPTIONS = {
    "invalid_json": "The record is malformed",
    "invalid_avro": "The record is malformed",
    "unknown_schema": "The record's format is unknown",
    "invalid_field": "A field has an invalid value",
    "missing_text": "There is no text",
    "too_large": "The review is too large",
    "unsupported_language": "The language is neither English nor Chinese",
    "cleared_label": "The label was deleted in the spreadsheet",
    "scoring_failed": "The model failed",
}


def get_aspect_definition(aspect: str) -> str:
    return _ASPECT_DEFINITIONS.get(aspect, "Found by keywords chosen for this report")


def describe_topic(topic: str, *, has_topics: bool) -> TopicDescription:
    """`topic` is an aspect for a mention without a topic. `has_topics` is whether any mention has one."""
    if description := _TOPIC_DESCRIPTIONS.get(topic):
        return description
    if has_topics and topic in ASPECTS["library"] and topic not in TOPICS:
        return TopicDescription(f"Other {topic}", f"Remarks on {topic} that fit no narrower topic")
    name = topic.capitalize() if topic in _ASPECT_DEFINITIONS else topic
    return TopicDescription(name, get_aspect_definition(topic))
