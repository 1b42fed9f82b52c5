"""What is kept from whom. No tool shows the datapoints about conversations or their cost, nor does the timeline."""

from datapoints import origins
from datapoints.names import root_of
from driver.config.load import Config
from driver.config.secrets import Secrets
from driver.config.task_fields import Words
from driver.site.visitors import Person

_OF_A_CAMERA = (".connection", ".motion", ".motion.last")


def masked_for(who: Person, config: Config) -> Secrets:
    """What is masked in a person's own messages and files, and in what a model makes of them.

    A mask there would confirm an occupant's guess at another's password, a million guesses to an upload. The
    installation's text is masked before their model gets it, so it can repeat no secret that they did not write.
    """
    if who.role == "manager":
        return config.secrets
    return Secrets(user.password.get_secret_value() for user in config.client_users if user.name == who.name)


class Privacy:
    def __init__(self, config: Config) -> None:
        self.roots = {"assistant", "mcp", *(ioserver.name for ioserver in config.ioservers)}
        self._open = {f"{ioserver.name}.{name}" for ioserver in config.ioservers for name in ("connection", "model")}
        # A task's typed values are facts about the building, and can quote nobody. Its texts can.
        self.readings = {
            f"{ioserver.name}.task.{task.name}.{field.name}"
            for ioserver in config.ioservers
            for task in ioserver.tasks
            for field in task.fields
            if not isinstance(field.kind, Words)
        }
        self._open |= self.readings

    def hides(self, name: str) -> bool:
        if name.startswith("driver.budget."):  # the counts would crowd the timeline
            return not name.endswith(".spent")
        return self.forbids_writing(name) and name not in self._open

    def hides_from_occupants(self, name: str) -> bool:
        """The driver's own status holds addresses, file names and spending."""
        if root_of(name) == "camera":
            return not name.endswith(_OF_A_CAMERA)
        return root_of(name) == origins.DRIVER or self.forbids_writing(name)

    def hides_from_pages(self, name: str) -> bool:
        return self.hides_from_occupants(name) and name not in self.readings

    def forbids_writing(self, name: str) -> bool:
        """A model must not prompt another, or approve a client."""
        # A prompt is private under a mistyped I/O server's name too, or another driver's.
        return root_of(name) in self.roots or ".session." in name
