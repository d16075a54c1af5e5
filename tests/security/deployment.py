"""Topics and a group for one test on the secured cluster, with the ACLs of docs/security.md."""

from uuid import uuid4

from tests.security.cluster import USER, create_token
from tests.support.cli_runner import BackgroundCommand, run_cli
from tests.support.external_tools import REPOSITORY_ROOT
from tests.support.wait import wait_until

SECURITY_DOC_PATH = REPOSITORY_ROOT / "docs" / "security.md"


class SecuredDeployment:
    def __init__(self, cluster, directory):
        self.cluster, self.kafka, self.directory = cluster, cluster.kafka, directory
        self.group = uuid4().hex
        self.input_topic = f"{self.group}.movie"
        self.output_topic = f"{self.group}.out"
        self.dead_letter_topic = f"{self.group}.dead"
        log_topic = f"{self.dead_letter_topic}.replayed"
        for topic in (self.input_topic, self.output_topic, self.dead_letter_topic, log_topic):
            self.kafka.create_topic(topic, 1)
        self.kafka.create_topic(f"{self.dead_letter_topic}.offsets", 1, {"cleanup.policy": "compact"})
        self.kafka.create_topic(f"{self.dead_letter_topic}.erased", 1, {"cleanup.policy": "compact"})

    def read_documented_acls(self, command):
        """Return each (resource, name, operation) that docs/security.md lists for `command`."""
        substitutions = {
            "INPUT": self.input_topic,
            "OUTPUT": self.output_topic,
            "DEAD": self.dead_letter_topic,
            "GROUP": self.group,
        }
        acls = []
        for line in SECURITY_DOC_PATH.read_text().replace("`", "").splitlines():
            if line.startswith(f"| {command} |"):
                _, resource, names, operations = (cell.strip() for cell in line.strip("|").split("|"))
                for placeholder, name in substitutions.items():
                    names = names.replace(placeholder, name)
                resource = resource.upper().replace(" ", "_")
                operations = operations.upper().replace("CONFIGS", "_CONFIGS").split(", ")
                acls += [
                    (resource, name, operation) for name in names.split(", ") for operation in operations
                ]
        assert acls, command
        return acls

    def authorize_user(self, security_mode, acls):
        """Grant `acls`, and return the user's variables. OAUTHBEARER creates a user with no other ACLs."""
        variables, user = self.cluster.get_environment(security_mode), USER
        if security_mode == "OAUTHBEARER":
            user = uuid4().hex
            (token_path := self.directory / user).write_text(create_token(user))
            variables["REVIEWPULSE_SASL_TOKEN_FILE"] = str(token_path)
        self.cluster.grant_acls(acls, user)
        return variables | {
            "REVIEWPULSE_GROUP": self.group,
            "REVIEWPULSE_TOPIC": self.input_topic,
            "REVIEWPULSE_TOPICS": self.input_topic,
            "REVIEWPULSE_OUTPUT_TOPIC": self.output_topic,
            "REVIEWPULSE_DEAD_LETTER_TOPIC": self.dead_letter_topic,
            "REVIEWPULSE_METRICS_PORT": "0",
        }

    def run_command(self, security_mode, command, *flags, stdin=""):
        variables = self.authorize_user(security_mode, self.read_documented_acls(command))
        result = run_cli(*command.split(), *flags, stdin=stdin, env=variables)
        assert result.returncode == 0, result.stderr
        assert "sesame" not in result.stdout + result.stderr
        return result

    def run_service_until_committed(self, security_mode, acls):
        with BackgroundCommand(
            self.directory, "run", env=self.authorize_user(security_mode, acls)
        ) as service:
            # Before the first output, the broker may still be loading the group coordinator.
            wait_until(
                lambda: service.assert_running() or self.kafka.read_records(self.output_topic), "an output"
            )
            wait_until(
                lambda: service.assert_running() or self.kafka.get_lag(self.group, [self.input_topic]) == 0,
                "a commit",
            )
            assert service.stop() == 0
            assert "sesame" not in service.stderr
