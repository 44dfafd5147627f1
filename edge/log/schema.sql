-- The bundle and the config behind a decision.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    bundle_sha256 TEXT NOT NULL,
    config_sha256 TEXT NOT NULL,
    taxonomy TEXT NOT NULL,  -- JSON
    settings TEXT NOT NULL,  -- JSON: the config, less the cameras' addresses
    runtime TEXT NOT NULL,
    UNIQUE (bundle_sha256, config_sha256, runtime)
);

-- A replayed file, known by its content.
CREATE TABLE videos (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    stem TEXT NOT NULL UNIQUE COLLATE NOCASE,  -- names its file in tracks/
    camera TEXT NOT NULL,
    fps REAL NOT NULL,
    setup INTEGER NOT NULL REFERENCES setups
);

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
    group_scores TEXT NOT NULL,  -- JSON: the means, in the order of the setup's taxonomy
    species_scores TEXT NOT NULL,
    boxes TEXT NOT NULL  -- JSON rows of frame, time_s, left, top, right, bottom, score
);
CREATE INDEX fish_by_video ON fish (video);

-- A period that was not watched. A time that is not known is NULL.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    source TEXT NOT NULL,
    start_s REAL,
    end_s REAL,
    cause TEXT NOT NULL
);
