"""What the recorder knows about a machine.

All text is masked. All times are on Void's clock: the host's clock offset has been taken out.
"""

from datetime import datetime
from typing import ClassVar, Literal
from uuid import UUID

from shared.domain.models import Output

TimelineKind = Literal["system", "file", "package", "unit", "container", "listener", "mount"]
"""The kinds of fact whose changes are listed."""
FactKind = Literal[TimelineKind, "updates", "reboot", "image", "disks", "pool", "guest_backups"]
FileType = Literal["file", "link", "folder", "other"]
Withheld = Literal["secret", "binary", "too_large", "unreadable", "over_limit", "not_fetched"]


class Fact(Output):
    KIND: ClassVar[FactKind]

    @property
    def key(self) -> str:
        """What names this fact among those of its kind. It is the `subject` of its changes."""
        raise NotImplementedError


class System(Fact):
    KIND = "system"

    hostname: str = ""
    os: str = ""
    kernel: str = ""
    boot_id: str = ""
    booted_at: datetime | None = None

    @property
    def key(self) -> str:
        return "system"


class File(Fact):
    KIND = "file"

    path: str
    type: FileType = "file"
    owner: str = ""
    group: str = ""
    mode: str = ""
    """In octal, such as `644`."""
    size: int = 0
    link_target: str | None = None
    package: str | None = None
    modified_at: datetime | None = None
    """When its content was last written. Programs such as `cp -p` and dpkg set this to an earlier time."""
    changed_at: datetime | None = None
    """When its content, owner or mode last changed. No program can set this."""
    version_id: UUID | None = None
    """The stored content. None for a folder or a link."""
    withheld: Withheld | None = None
    """Why there is no text. `secret` is a key file or a password database, and `not_fetched` a service's data."""

    @property
    def key(self) -> str:
        return self.path


class Package(Fact):
    KIND = "package"

    name: str
    version: str
    depends: list[str] = []
    """The packages that it needs. Only dpkg tells."""
    installed_at: datetime | None = None

    @property
    def key(self) -> str:
        return self.name


class Unit(Fact):
    """A systemd service, or a unit of another type that has failed or that a resource names."""

    KIND = "unit"

    name: str
    """With its suffix, such as `nginx.service`."""
    aliases: list[str] = []
    description: str = ""
    load_state: str = "loaded"
    """Also `masked`, `not-found`, `bad-setting` and `error`."""
    state: str = "inactive"
    """Also `active`, `failed`, `activating` and `deactivating`."""
    sub_state: str = "dead"
    """Such as `running`, `exited` and `auto-restart`."""
    enabled: str = ""
    type: str = ""
    result: str = "success"
    """Also `exit-code`, `signal`, `core-dump`, `oom-kill`, `timeout` and `start-limit-hit`."""
    exit_kind: Literal["exited", "killed", "dumped"] | None = None
    exit_status: int | None = None
    """The exit code of the main process, or the number of the signal that ended it."""
    restarts: int = 0
    main_pid: int | None = None
    stopped: bool = False
    """One of its processes is stopped, as by SIGSTOP."""
    frozen: bool = False
    """Its control group is frozen, as by `systemctl freeze`."""
    user: str = ""
    """Empty for root."""
    group: str = ""
    invocation: str = ""
    """An id that is new at each start."""
    started_at: datetime | None = None
    """When it was last told to start, whether or not that worked."""
    ended_at: datetime | None = None
    failing_since: datetime | None = None
    """Set while it has failed, or keeps ending with an error and being restarted."""
    reloaded_at: datetime | None = None
    fragment: str | None = None
    drop_ins: list[str] = []
    environment_files: list[str] = []
    exec_start: list[str] = []
    """Its command lines."""
    working_folder: str | None = None
    data_folders: list[str] = []
    """Its state, cache and log folders, and the others that it is allowed to write to."""
    memory_max: int | None = None
    requires: list[str] = []
    """The units that it requires, is bound to or is part of."""
    wants: list[str] = []
    after: list[str] = []
    """The services and mounts that it starts after."""
    needs_daemon_reload: bool = False
    package: str | None = None
    """The package that owns its unit file."""
    program_package: str | None = None
    """The package that owns the program that it starts."""

    @property
    def has_failed(self) -> bool:
        return self.state == "failed" or self.sub_state == "auto-restart"

    @property
    def key(self) -> str:
        return self.name


class Container(Fact):
    KIND = "container"

    name: str
    id: str = ""
    image: str = ""
    image_id: str = ""
    state: str = ""
    """Such as `running`, `exited`, `paused` and `restarting`."""
    health: str | None = None
    exit_code: int | None = None
    oom_killed: bool = False
    error: str = ""
    restarts: int = 0
    pid: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    ports: list[int] = []
    """The ports that it publishes on the host."""
    mounts: list[str] = []
    """The paths of the host that are mounted into it."""
    compose_files: list[str] = []
    compose_project: str | None = None
    compose_service: str | None = None
    compose_folder: str | None = None
    compose_env_files: list[str] = []

    @property
    def key(self) -> str:
        return self.name

    @property
    def compose_arguments(self) -> list[str]:
        """The call of Compose that means its project. With less, Compose makes another, or drops the overrides."""
        words = ["docker", "compose"]
        words += ["-p", self.compose_project] if self.compose_project else []
        words += ["--project-directory", self.compose_folder] if self.compose_folder else []
        words += [word for path in self.compose_files for word in ("-f", path)]
        return words + [word for path in self.compose_env_files for word in ("--env-file", path)]

    def is_made_from(self, path: str) -> bool:
        """Tell whether Compose reads this file to create the container."""
        usual = [f"{self.compose_folder}/.env"] if self.compose_folder else []
        return bool(self.compose_files) and path in (*self.compose_files, *(self.compose_env_files or usual))


class Listener(Fact):
    KIND = "listener"

    protocol: Literal["tcp", "udp", "unix"]
    address: str
    """An IP address, or the path of a Unix socket."""
    port: int | None = None
    process: str | None = None
    """None where the login may not see it."""
    pid: int | None = None
    unit: str | None = None

    @property
    def key(self) -> str:
        if self.port is None:
            return f"{self.protocol} {self.address}"
        address = f"[{self.address}]" if ":" in self.address else self.address
        return f"{self.protocol} {address}:{self.port}"


class Mount(Fact):
    KIND = "mount"

    path: str
    source: str = ""
    type: str = ""
    options: list[str] = []
    size_bytes: int | None = None
    free_bytes: int | None = None
    inodes: int | None = None
    free_inodes: int | None = None

    @property
    def key(self) -> str:
        return self.path

    @property
    def read_only(self) -> bool:
        return "ro" in self.options


class MachineState(Output):
    """All that the last look at a machine found."""

    resource_id: UUID
    looked_at: datetime | None = None
    """None if no look has worked yet."""
    first_looked_at: datetime | None = None
    error: str | None = None
    """Why the last look failed. The facts are then those of the last one that worked."""
    clock_offset_s: float = 0
    """How far the host's clock is ahead of Void's."""
    gaps: list[str] = []
    """What could not be recorded, in sentences."""
    system: System | None = None
    files: list[File] = []
    packages: list[Package] = []
    units: list[Unit] = []
    containers: list[Container] = []
    listeners: list[Listener] = []
    mounts: list[Mount] = []
