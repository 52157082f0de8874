"""backup, restore, and the other commands for whoever runs the server."""

from pathlib import Path
from typing import Annotated

import typer

from replygate.interfaces.cli.session import OrgOption, open_as, open_everything, output

customer = typer.Typer(help="Export or erase one customer's data.", no_args_is_help=True)
models = typer.Typer(help="Fetch the local models, or install them without internet.", no_args_is_help=True)


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.", dir_okay=False)]) -> None:
    """Write everything to one file, while work goes on. The encryption key is not in it."""
    open_everything()
    from replygate.apps.ops.backup import write_backup

    output.print(
        f"Wrote {write_backup(file)['inbox_message']} messages to {file}. Keep the encryption key apart from it."
    )


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    without_secrets: Annotated[bool, typer.Option("--without-secrets", help="For when the key is lost.")] = False,
) -> None:
    """Load a backup into a new installation, on either database."""
    open_everything()
    from replygate.apps.ops.backup import restore_backup

    rows = restore_backup(file, without_secrets=without_secrets)
    output.print(f"Restored {rows['inbox_message']} messages. Automation is off, and pending sends wait for a person.")


def rotate_key() -> None:
    """Put every stored secret under a new encryption key."""
    open_everything()
    from replygate.apps.ops import keys

    output.print(keys.rotate_key())


@customer.command("export")
def export_customer(address: str, file: Annotated[Path, typer.Argument(dir_okay=False)], org: OrgOption = None) -> None:
    """Write a zip of a customer's mail, and of what was decided and learned from it."""
    actor = open_as(org)
    from replygate.apps.ops import personal_data
    from replygate.apps.ops.files import writing_privately

    with writing_privately(file) as archive:
        count = personal_data.export_customer(actor, address, archive)
    output.print(f"Wrote {count} messages to {file}.")


@customer.command("erase")
def erase_customer(
    address: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False, org: OrgOption = None
) -> None:
    """Erase a customer's mail, and all that was learned from it. The mailbox itself is not touched."""
    actor = open_as(org)
    from replygate.apps.ops import personal_data

    if not yes:
        count = personal_data.messages_of(actor, address).count()
        typer.confirm(f"Erase {count} messages for good?", abort=True, err=True)
    output.print(f"Erased {personal_data.erase_customer(actor, address)} messages.")


@models.command("download")
def download_models() -> None:
    """Download and prepare the models now, and not on first use."""
    from replygate.adapters.encoders.local import load_encoder

    output.print(f"The models are ready, version {load_encoder().version}.")


@models.command("install")
def install_models(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    """Prepare the models from copies in a folder. For a missing file, it prints the command that fetches it."""
    from replygate.adapters.encoders import local

    local.install_models(folder)
    output.print("The models are ready.")
