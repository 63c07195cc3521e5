-- A hub, in PostgreSQL 13 or later. The role that runs this owns it, and is not bound by its policies.

CREATE SCHEMA cortex;

CREATE TABLE cortex.hub (format integer NOT NULL);
INSERT INTO cortex.hub VALUES (1);

-- Anyone can listen on any channel, so its name is known to the project's members alone.
CREATE TABLE cortex.project (
    name    text PRIMARY KEY,
    channel text NOT NULL DEFAULT 'cortex_' || replace(gen_random_uuid()::text, '-', '')
);

-- A role that logs in, or a group.
CREATE TABLE cortex.member (
    project text NOT NULL REFERENCES cortex.project ON DELETE CASCADE,
    role    name NOT NULL,
    PRIMARY KEY (project, role)
);

CREATE SEQUENCE cortex.change_seq;

-- `uid` and `body` are NULL once the author has erased the item.
CREATE TABLE cortex.change (
    project    text NOT NULL REFERENCES cortex.project ON DELETE CASCADE,
    seq        bigint NOT NULL,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    author     name NOT NULL DEFAULT session_user,
    item       text NOT NULL CHECK (length(item) <= 64),
    uid        text CHECK (length(uid) <= 64),
    format     integer NOT NULL,
    body       text CHECK (octet_length(body) <= 8388608),
    PRIMARY KEY (project, seq),
    UNIQUE (item, project, author, uid)
);

CREATE FUNCTION cortex.own_projects() RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT project FROM cortex.member JOIN pg_roles ON rolname = role WHERE pg_has_role(session_user, oid, 'MEMBER')
$$;

-- A row is numbered under its project's lock, which is held until the commit. So rows commit in the order of their
-- numbers, and a reader that has seen one will never find a lower one later.
CREATE FUNCTION cortex.number() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    its_channel text;
BEGIN
    SELECT channel INTO its_channel FROM cortex.project WHERE name = NEW.project FOR NO KEY UPDATE;
    NEW.seq := nextval('cortex.change_seq');
    IF its_channel IS NOT NULL THEN
        PERFORM pg_notify(its_channel, '');
    END IF;
    RETURN NEW;
END
$$;
REVOKE ALL ON FUNCTION cortex.number() FROM PUBLIC;
CREATE TRIGGER number BEFORE INSERT ON cortex.change FOR EACH ROW EXECUTE FUNCTION cortex.number();

ALTER TABLE cortex.project ENABLE ROW LEVEL SECURITY;
ALTER TABLE cortex.member ENABLE ROW LEVEL SECURITY;
ALTER TABLE cortex.change ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON cortex.project FOR SELECT USING (name IN (SELECT cortex.own_projects()));
CREATE POLICY reading ON cortex.member FOR SELECT USING (project IN (SELECT cortex.own_projects()));
CREATE POLICY reading ON cortex.change FOR SELECT USING (project IN (SELECT cortex.own_projects()));
CREATE POLICY writing ON cortex.change FOR INSERT
    WITH CHECK (author = session_user AND project IN (SELECT cortex.own_projects()));
CREATE POLICY erasing ON cortex.change FOR UPDATE
    USING (author = session_user AND project IN (SELECT cortex.own_projects()))
    WITH CHECK (uid IS NULL AND body IS NULL);

GRANT USAGE ON SCHEMA cortex TO PUBLIC;
GRANT SELECT ON cortex.hub, cortex.project, cortex.member, cortex.change TO PUBLIC;
GRANT INSERT (project, author, item, uid, format, body), UPDATE (uid, body) ON cortex.change TO PUBLIC;
