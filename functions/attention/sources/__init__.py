"""Every source of items. Among items of one severity, those of an earlier source come first."""

from functions.attention.sources import (
    backups,
    dead_jobs,
    deploys,
    disk_health,
    expiry,
    failed_units,
    feeds,
    filling_disks,
    guest_backups,
    images,
    imports,
    inbox,
    intake,
    mirrors,
    notifiers,
    overdue_tasks,
    pools,
    reboots,
    signals,
    standby,
    updates,
)

SOURCES = (
    # It comes first because it makes all the others out of date.
    standby.SOURCE,
    # Monitoring
    signals.SOURCE,
    notifiers.SOURCE,
    filling_disks.SOURCE,
    expiry.SOURCE,
    # Machines
    disk_health.SOURCE,
    pools.SOURCE,
    guest_backups.SOURCE,
    failed_units.SOURCE,
    updates.SOURCE,
    reboots.SOURCE,
    images.SOURCE,
    deploys.SOURCE,
    # Void
    inbox.SOURCE,
    backups.SOURCE,
    dead_jobs.SOURCE,
    imports.SOURCE,
    mirrors.SOURCE,
    feeds.SOURCE,
    intake.SOURCE,
    # Work
    overdue_tasks.SOURCE,
)
