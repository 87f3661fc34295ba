-- An agent's direct changes are counted by their type, which has to be in the index for the table to stay unread.
DROP INDEX audit_log_direct;
CREATE INDEX audit_log_direct ON audit_log (actor_id, change_id) INCLUDE (entity_type)
    WHERE actor_id IS NOT NULL AND approved_by IS NULL AND action <> 'propose';

-- Attached files, which the list of recent activity leaves out.
CREATE INDEX refs_attached ON refs (id) WHERE reading_state IS NULL;

-- A project's references are counted from this alone.
DROP INDEX refs_project_id_idx;
CREATE INDEX refs_project_id_idx ON refs (project_id)
    INCLUDE (space_id, kind, status, reading_state, deleted_at, merged_into) WHERE project_id IS NOT NULL;
