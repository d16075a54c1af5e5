"""A fake Schema Registry: the REST endpoints that the clients call, with fault injection."""

import json
import re
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import unquote, urlsplit
from uuid import UUID

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

_SUBJECT_NOT_FOUND = 40401
_VERSION_NOT_FOUND = 40402
_SCHEMA_NOT_FOUND = 40403


class FakeSchemaRegistry:
    def __init__(self, tls_context=None):
        self.schemas, self.subjects, self.request_count = [], {}, 0
        self.credentials = None
        """The "user:password" that basic authentication requires, if any."""
        self.fault = None
        """An HTTP status to return for every request, or "timeout" to send no response."""
        self._closed = Event()
        registry = self

        class RequestHandler(BaseHTTPRequestHandler):
            def handle_api_request(self):
                registry.request_count += 1
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                if registry.fault == "timeout":
                    registry._closed.wait()
                    return
                status, response = registry._build_response(
                    self.path, body, self.headers.get("Authorization")
                )
                self.send_response(status)
                self.end_headers()
                self.wfile.write((response if isinstance(response, str) else json.dumps(response)).encode())

            do_GET = do_POST = handle_api_request

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        if tls_context:
            self._server.socket = tls_context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls_context else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def create_client(self):
        return SchemaRegistryClient({"url": self.url})

    def create_serializer(self, schema, topic, **options):
        """Return a function that serializes one datum with confluent-kafka's AvroSerializer."""
        schema = json.dumps(schema) if isinstance(schema, dict) else schema
        serializer = AvroSerializer(self.create_client(), schema, conf=options or None)
        return lambda datum: serializer(datum, SerializationContext(topic, MessageField.VALUE))

    def create_deserializer(self, topic):
        deserializer = AvroDeserializer(self.create_client())
        return lambda value: deserializer(value, SerializationContext(topic, MessageField.VALUE))

    def _build_response(self, url, body, authorization):
        """Return the HTTP status and the response body."""
        if self.fault:
            return self.fault, f"<html>Your request had Authorization: {authorization}</html>"
        if self.credentials and authorization != f"Basic {b64encode(self.credentials.encode()).decode()}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        path = urlsplit(url).path
        if match := re.fullmatch(r"/schemas/guids/(.+)", path):
            path = f"/schemas/ids/{UUID(match[1]).int}"  # A schema's GUID is its ID as a 128-bit number.
        if match := re.fullmatch(r"/schemas/ids/(\d+)", path):
            if 0 < (schema_id := int(match[1])) <= len(self.schemas):
                return 200, self.schemas[schema_id - 1]
            return _build_not_found_response(_SCHEMA_NOT_FOUND)
        if not (match := re.fullmatch(r"/subjects/([^/]+)(/versions)?(?:/(\d+))?", path)):
            return _build_not_found_response(404)
        subject, is_versions_path, requested_version = unquote(match[1]), bool(match[2]), match[3]
        if body and is_versions_path:
            return 200, {"id": self._register_schema(subject, body)}
        if not (schema_ids := self.subjects.get(subject)):
            return _build_not_found_response(_SUBJECT_NOT_FOUND)
        if is_versions_path and not requested_version:
            return 200, list(range(1, len(schema_ids) + 1))
        for version, schema_id in enumerate(schema_ids, 1):
            schema = self.schemas[schema_id - 1]
            if schema == body or str(version) == requested_version:
                return 200, {"subject": subject, "version": version, "id": schema_id, **schema}
        return _build_not_found_response(_SCHEMA_NOT_FOUND if body else _VERSION_NOT_FOUND)

    def _register_schema(self, subject, schema):
        if schema not in self.schemas:
            self.schemas.append(schema)
        schema_id = self.schemas.index(schema) + 1
        if schema_id not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(schema_id)
        return schema_id


def _build_not_found_response(error_code):
    return 404, {"error_code": error_code, "message": "Not found"}


def make_record_schema(**field_types):
    """Return an Avro record schema with a `text` field and the fields in `field_types`."""
    field_types = {"text": "string", **field_types}
    fields = [{"name": name, "type": field_type} for name, field_type in field_types.items()]
    return {"type": "record", "name": "Review", "fields": fields}
