"""Turn failures into one line on standard error and an exit status."""

import re

import click

from streamsvm.errors import InputError
from streamsvm.extras import MissingExtraError


class _Refusal(click.ClickException):
    exit_code = 2


class OneLineErrorGroup(click.Group):
    """A group whose commands refuse bad input with one line, without a usage block.

    Any other error is a fault of ours, and ends in a traceback and the status 1.
    """

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # A URL in the wrong place, as after a single --notify, may hold a password.
            message = re.sub(r"(\w://)[^\s'\"]+", r"\1...", error.format_message())
            raise _Refusal(_one_line(message)) from error
        except (InputError, MissingExtraError) as error:
            raise _Refusal(_one_line(str(error))) from error
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has seen enough.
        except OSError as error:
            raise click.ClickException(str(error)) from error


def _one_line(message: str) -> str:
    return " ".join(message.splitlines())
