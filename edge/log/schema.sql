-- The bundle and the config behind a decision.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    bundle_sha256 TEXT NOT NULL,
    config_sha256 TEXT NOT NULL,
    taxonomy TEXT NOT NULL,  -- JSON
    settings TEXT NOT NULL,  -- JSON: the config, less the cameras' addresses
    runtime TEXT NOT NULL,
    runtime_reason TEXT NOT NULL,
    UNIQUE (bundle_sha256, config_sha256, runtime)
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
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    utc TEXT,
    latitude REAL,
    longitude REAL,
    level TEXT NOT NULL CHECK (level IN ('species', 'group', 'unknown')),
    label TEXT NOT NULL,
    "group" TEXT,
    species TEXT,
    confidence REAL NOT NULL,
    outcome TEXT NOT NULL CHECK (outcome IN ('aboard', 'dropped', 'unknown')),
    frames INTEGER NOT NULL,
    still TEXT,
    best_species TEXT NOT NULL,
    catch INTEGER NOT NULL,
    given_track INTEGER,  -- its id in a file of ready-made tracks
    group_scores TEXT NOT NULL,  -- JSON: the means, in the order of the setup's taxonomy
    species_scores TEXT NOT NULL,
    boxes TEXT NOT NULL  -- JSON rows of frame, time_s, left, top, right, bottom, score
);
CREATE INDEX fish_by_video ON fish (video);

-- A period that was not watched. A time that is not known is NULL.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    video INTEGER REFERENCES videos,
    path TEXT,  -- of a file that could not be read at all
    camera TEXT NOT NULL,
    source TEXT NOT NULL,
    start_s REAL,
    end_s REAL,
    cause TEXT NOT NULL
);

-- Rows are only ever added. These views leave out what a later replay has made obsolete.
CREATE VIEW current_videos AS
    SELECT * FROM videos WHERE NOT EXISTS (SELECT 1 FROM videos AS later WHERE later.replaces = videos.id);
CREATE VIEW current_fish AS
    SELECT * FROM fish WHERE NOT EXISTS (SELECT 1 FROM videos WHERE replaces = fish.video);
CREATE VIEW current_gaps AS
    SELECT * FROM gaps WHERE NOT EXISTS (SELECT 1 FROM videos WHERE replaces = gaps.video)
        AND (path IS NULL OR path NOT IN (SELECT path FROM videos));
