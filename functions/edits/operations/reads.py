from functions.edits.models import FileContent, ReadFile
from functions.edits.rules.key_files import refuse_key_path
from functions.execution.models.executions import Run
from functions.execution.operations import executions
from functions.execution.policy.file_reads import read_command
from shared.context import Context
from shared.operation import command

_TIMEOUT_S = 45


@command("files.read", gated=True, runs_reads=True)
def request_file(ctx: Context, args: ReadFile) -> FileContent:
    """Read a text file, with its secrets masked. If the gate asks the owner, the content is the execution's output."""
    refuse_key_path(args.path)
    run = Run(target=args.id, command=read_command(args.path), purpose=args.purpose, timeout_s=_TIMEOUT_S)
    read = executions.submit_command(ctx, run, file_path=args.path)
    return FileContent(id=read.id, status=read.status, path=args.path, approval_id=read.approval_id)
