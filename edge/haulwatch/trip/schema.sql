-- Rows are only ever added, and each has a link in the hash chain. `pulse` alone is overwritten.
--
-- From a live camera, times in seconds are monotonic and count from the boot named beside them. From a replayed
-- file they count from its start. `utc_trust` says where a UTC came from. What is not known is NULL.

CREATE TABLE chain (
    link INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- the record's table
    record INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- of the record
    hash TEXT NOT NULL  -- of the digest and the previous link's hash
);

-- The bundle and the config behind a decision.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    bundle_sha256 TEXT NOT NULL,
    config_sha256 TEXT NOT NULL,
    software TEXT NOT NULL,
    runtime TEXT NOT NULL,
    runtime_reason TEXT NOT NULL,
    taxonomy TEXT NOT NULL,  -- JSON
    settings TEXT NOT NULL  -- JSON: the config, less the addresses
);

-- A replayed file, known by its content. A whole copy replaces one that was cut short.
CREATE TABLE videos (
    id INTEGER PRIMARY KEY,
    head BLOB NOT NULL,
    fingerprint BLOB NOT NULL,
    replaces INTEGER REFERENCES videos,
    path TEXT NOT NULL,
    source TEXT NOT NULL,
    stem TEXT NOT NULL COLLATE NOCASE,  -- names its file in tracks/
    camera TEXT NOT NULL,
    fps REAL NOT NULL,
    seconds REAL NOT NULL,
    start_s REAL,  -- since 1970
    utc_trust TEXT,
    continues INTEGER REFERENCES videos,  -- the one that it follows with no break
    setup INTEGER NOT NULL REFERENCES setups
);
CREATE INDEX videos_by_head ON videos (head);
CREATE INDEX videos_by_stem ON videos (stem);
CREATE INDEX videos_by_replaces ON videos (replaces);

CREATE TABLE fish (
    id INTEGER PRIMARY KEY,
    setup INTEGER NOT NULL REFERENCES setups,
    video INTEGER REFERENCES videos,
    camera TEXT NOT NULL,
    source TEXT NOT NULL,
    boot_id TEXT,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    utc TEXT,  -- of start_s
    utc_trust TEXT,
    latitude REAL,
    longitude REAL,
    haul INTEGER,
    level TEXT NOT NULL CHECK (level IN ('species', 'group', 'unknown')),
    label TEXT NOT NULL,
    "group" TEXT,
    species TEXT,
    confidence REAL NOT NULL,
    outcome TEXT NOT NULL CHECK (outcome IN ('aboard', 'dropped', 'unknown')),
    frames INTEGER NOT NULL,
    still TEXT,
    clip TEXT,
    best_species TEXT NOT NULL,
    species_confidence REAL NOT NULL,
    best_group TEXT NOT NULL,
    group_confidence REAL NOT NULL,
    species_threshold REAL NOT NULL,
    group_threshold REAL NOT NULL,
    catch INTEGER NOT NULL,
    given_track INTEGER,  -- its id in a file of ready-made tracks
    group_scores TEXT NOT NULL,  -- JSON: the means, in the order of the setup's taxonomy
    species_scores TEXT NOT NULL,
    running TEXT NOT NULL,  -- JSON rows of time_s, the best species so far, and its score
    boxes TEXT NOT NULL,  -- JSON rows of frame, time_s, left, top, right, bottom, score
    later_boxes TEXT  -- JSON: such rows for each further video that it was followed into
);
CREATE INDEX fish_by_video ON fish (video);
CREATE INDEX fish_in_hauls ON fish (id) WHERE haul IS NOT NULL;

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    fish INTEGER NOT NULL REFERENCES fish,
    kind TEXT NOT NULL CHECK (kind IN ('still', 'clip')),
    path TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    box TEXT  -- JSON: where the fish is in a still, in fractions of it
);
CREATE INDEX files_by_kind ON files (kind, id);

CREATE TABLE deletions (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL UNIQUE REFERENCES files,
    kind TEXT NOT NULL,
    boot_id TEXT NOT NULL,
    time_s REAL NOT NULL,
    utc TEXT,
    utc_trust TEXT NOT NULL
);
CREATE INDEX deletions_by_kind ON deletions (kind, file);

-- A period that was not watched. It is written as it begins, so that a power cut cannot lose it.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    video INTEGER REFERENCES videos,
    path TEXT,  -- of a file that could not be read at all
    camera TEXT NOT NULL,
    source TEXT NOT NULL,
    cause TEXT NOT NULL,
    detail TEXT,
    boot_id TEXT,
    time_s REAL,
    utc TEXT,
    utc_trust TEXT
);
CREATE INDEX live_gaps ON gaps (camera, id) WHERE boot_id IS NOT NULL;

CREATE TABLE gap_ends (
    id INTEGER PRIMARY KEY,
    gap INTEGER NOT NULL UNIQUE REFERENCES gaps,
    seconds REAL,
    detail TEXT,
    boot_id TEXT,
    time_s REAL,
    utc TEXT,
    utc_trust TEXT
);

CREATE TABLE positions (
    id INTEGER PRIMARY KEY,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    boot_id TEXT,
    time_s REAL,
    utc TEXT,
    utc_trust TEXT NOT NULL
);

-- A reviewer's correction, or new thresholds for the whole trip. The later one prevails.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    action TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    utc TEXT NOT NULL,
    fish TEXT,  -- its id, or M1 for the first that was missed
    naming TEXT NOT NULL,  -- JSON: the name given, with its group and codes, or null
    outcome TEXT,
    note TEXT NOT NULL,
    origin TEXT NOT NULL,
    details TEXT NOT NULL  -- JSON: where a missed fish was, or the thresholds
);

-- Health: starts, stops, faults, checks, changes of model and daily summaries.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    boot_id TEXT NOT NULL,
    time_s REAL NOT NULL,
    utc TEXT,
    utc_trust TEXT NOT NULL
);
CREATE INDEX events_by_kind ON events (kind, id);

-- The moment up to which every fish is in the log. There is no row after a clean stop.
CREATE TABLE pulse (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    boot_id TEXT NOT NULL,
    time_s REAL NOT NULL,
    utc TEXT,
    utc_trust TEXT NOT NULL
);

-- These views leave out what a later replay has made obsolete.
CREATE VIEW current_videos AS
    SELECT * FROM videos WHERE NOT EXISTS (SELECT 1 FROM videos AS later WHERE later.replaces = videos.id);
CREATE VIEW current_fish AS
    SELECT * FROM fish WHERE NOT EXISTS (SELECT 1 FROM videos WHERE replaces = fish.video);
-- The time between a camera's dated files. It is worked out afresh, since a file that is found later fills it.
CREATE VIEW holes AS
    SELECT camera, source, utc_trust, until_s AS from_s, start_s AS to_s FROM (
        SELECT *, max(start_s + seconds) OVER (
            PARTITION BY camera ORDER BY start_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS until_s FROM current_videos WHERE start_s IS NOT NULL
    ) WHERE start_s - until_s > 2;
CREATE VIEW current_gaps AS
    SELECT gaps.id, camera, source, gaps.time_s AS start_s, ends.time_s AS end_s, cause,
        coalesce(ends.detail, gaps.detail) AS detail, seconds, gaps.utc AS start_utc, ends.utc AS end_utc,
        gaps.utc_trust AS start_utc_trust, ends.utc_trust AS end_utc_trust,
        gaps.boot_id AS start_boot_id, ends.boot_id AS end_boot_id
    FROM gaps LEFT JOIN gap_ends AS ends ON ends.gap = gaps.id
    WHERE NOT EXISTS (SELECT 1 FROM videos WHERE replaces = gaps.video)
        AND (path IS NULL OR path NOT IN (SELECT path FROM videos))
    UNION ALL
    SELECT NULL, camera, source, NULL, NULL, 'no footage', 'before this file', round(to_s - from_s, 3),
        strftime('%Y-%m-%dT%H:%M:%fZ', from_s, 'unixepoch'), strftime('%Y-%m-%dT%H:%M:%fZ', to_s, 'unixepoch'),
        utc_trust, utc_trust, NULL, NULL
    FROM holes;
