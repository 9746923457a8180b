"""Where filters look, what they do, and the record of it, which never holds the matched text."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import models
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from tenants.errors import KoinonError


class Stage(models.TextChoices):
    MESSAGE = "message", _("Messages from people")
    FILE = "file", _("Text of files")
    ARGUMENTS = "arguments", _("Arguments sent to tools")
    RESULT = "result", _("Results of tools")
    ANSWER = "answer", _("Answers on cards")
    OUTPUT = "output", _("What the model writes")


class Action(models.TextChoices):
    REDACT = "redact", _("Redact")
    BLOCK = "block", _("Block")
    LOG = "log", _("Log")


_PLACES = {
    Stage.MESSAGE: _("the message"),
    Stage.FILE: _("a file"),
    Stage.ARGUMENTS: _("a tool's arguments"),
    Stage.RESULT: _("a tool's result"),
    Stage.ANSWER: _("the answer on a card"),
    Stage.OUTPUT: _("the reply"),
}


@dataclass(frozen=True)
class Hit:
    filter_id: UUID
    filter_name: str
    action: Action
    stage: Stage
    count: int  # 0 if the filter blocked because it failed

    @property
    def failed(self) -> bool:
        return not self.count

    @property
    def line(self) -> str:
        if self.failed:
            line = gettext("The filter “%(name)s” could not check %(place)s, so it was blocked.")
        elif self.action == Action.BLOCK:
            line = gettext("The filter “%(name)s” blocked %(place)s.")
        elif self.action == Action.REDACT:
            line = ngettext(
                "The filter “%(name)s” redacted %(count)d match in %(place)s.",
                "The filter “%(name)s” redacted %(count)d matches in %(place)s.",
                self.count,
            )
        else:
            line = ngettext(
                "The filter “%(name)s” logged %(count)d match in %(place)s.",
                "The filter “%(name)s” logged %(count)d matches in %(place)s.",
                self.count,
            )
        return line % {"name": self.filter_name, "count": self.count, "place": _PLACES[self.stage]}


class Blocked(KoinonError):
    """`hits` holds what the filters had done so far. The last one is the block."""

    code = "FILTER_BLOCKED"
    status = 422

    def __init__(self, hits: Iterable[Hit]) -> None:
        self.hits = tuple(hits)
        super().__init__(self.hits[-1].line)

    @property
    def detail(self) -> str:
        return self.hits[-1].line
