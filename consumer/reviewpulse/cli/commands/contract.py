"""`reviewpulse contract`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewpulse.contracts.documents import ContractName, generate_contracts
from reviewpulse.errors import UserError


def print_contract(
    name: ContractName | None = None,
    /,
    *,
    output_directory: Annotated[Path | None, Parameter(name="--into")] = None,
) -> None:
    """Print a JSON Schema, the AsyncAPI document or the Avro schema of the records.

    Parameters
    ----------
    name
        The contract to print.
    output_directory
        Write all contracts into this directory instead.
    """
    contracts = generate_contracts()
    if name and not output_directory:
        sys.stdout.buffer.write(contracts[name].text.encode())
    elif output_directory and not name:
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
            for contract in contracts.values():
                (output_directory / contract.file_name).write_bytes(contract.text.encode())
        except OSError as error:
            raise UserError(f"Cannot write to --into {output_directory}: {error.strerror}.") from error
    else:
        raise UserError(f"Pass either --into DIRECTORY or one of {', '.join(contracts)}.")
