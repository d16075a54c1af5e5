"""Options that several commands share, and their defaults.

cyclopts derives a flag from the parameter name unless `Parameter(name=...)` sets it. A `*Flags` alias expands
to one flag per dataclass field. These are not `type` statements, because cyclopts reads them at run time.
"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import FileFormat, InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.service import ServiceConfig
from reviewpulse.config.topics import TopicConfig

ConnectionFlags = Annotated[ConnectionConfig, Parameter(name="*", group="Connection")]
RegistryFlags = Annotated[RegistryConfig, Parameter(name="*", group="Schema Registry")]
ServiceFlags = Annotated[ServiceConfig, Parameter(name="*", group="Service")]
TopicFlags = Annotated[TopicConfig, Parameter(name="*", group="Topics")]
InputFlags = Annotated[InputFormat, Parameter(name="*", group="Input")]
FileFlags = Annotated[FileFormat, Parameter(name="*", group="Input")]

ModelOption = Annotated[
    Path | None, Parameter(name="--model", help="Model directory. The default is the packaged model.")
]
ThreadsOption = Annotated[
    int, Parameter(name="--threads", help="Number of inference threads.", validator=validators.Number(gte=1))
]
AspectsOption = Annotated[
    tuple[str, ...],
    Parameter(name="--aspects", help="Custom aspects, each with its seed words: 'cafe=coffee|latte|咖啡'."),
]
CountOption = Annotated[int | None, Parameter(name="--count", validator=validators.Number(gte=1))]
PortOption = Annotated[int, Parameter(name="--port", validator=validators.Number(gte=0, lte=65535))]
MavenRepositoryOption = Annotated[
    str | None,
    Parameter(
        name="--maven-repository",
        help="Repository URL for Kafka's jars. The default is Maven Central, or its mirror in settings.xml.",
    ),
]

DEFAULT_CONNECTION = ConnectionConfig()
DEFAULT_REGISTRY = RegistryConfig()
DEFAULT_TOPICS = TopicConfig()
DEFAULT_INPUT_FORMAT = InputFormat()
DEFAULT_FILE_FORMAT = FileFormat()
DEFAULT_SERVICE_CONFIG = ServiceConfig()
