"""Turn failures into one line on standard error and an exit status."""

import click

from streamsvm.extras import MissingExtraError


class BadInput(click.ClickException):
    """Bad usage or input, which the user can put right."""

    exit_code = 2


class OneLineErrorGroup(click.Group):
    """A group whose commands fail with one line, without a usage block or a traceback.

    The library raises ``ValueError`` for bad input, so commands need not catch anything.
    """

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise BadInput(_one_line(error.format_message())) from error
        except (ValueError, MissingExtraError) as error:
            raise BadInput(_one_line(str(error))) from error
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has seen enough.
        except OSError as error:
            raise click.ClickException(str(error)) from error


def _one_line(message: str) -> str:
    return " ".join(message.splitlines())
