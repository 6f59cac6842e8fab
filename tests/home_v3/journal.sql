BEGIN TRANSACTION;
CREATE TABLE alerts (
            alert_id integer primary key autoincrement, key text not null unique, kind text not null, agent text not null,
            subject text not null, about text not null, raised_at text not null, status text not null,
            attempts integer not null default 0, tried_at text, problem text);
CREATE TABLE alerts_seen (key text primary key) without rowid;
CREATE TABLE annotations (id integer primary key, at text not null, day text not null, text text not null);
CREATE TABLE backfilled_days (at text not null, day text not null);
CREATE TABLE backups (at text not null, path text not null);
CREATE TABLE card_uses (item_id text primary key, uses integer not null, at text not null) without rowid;
CREATE TABLE case_readings (
            subject text not null, case_key text not null, at text not null, reader text not null, verdicts text not null,
            primary key (subject, case_key));
CREATE TABLE confirmations (at text not null, content_key text not null, judge text not null);
CREATE TABLE decided_packs (pack_id text, chunk_id text, primary key (pack_id, chunk_id)) without rowid;
CREATE TABLE decisions (
            id integer primary key, at text not null, content_key text not null, kind text not null,
            status text not null, note text, until text, chunk_id text, replacement text, edits text, covers text);
INSERT INTO "decisions" VALUES(1,'2027-01-04T11:14:02.197411+00:00','47c47eeb40cc26138ec3','contradiction','resolved',NULL,NULL,'7718118f62881e557f60',NULL,'[{"action": "replace", "anchor": {"document_id": "8ccbbab94c9c7d1ac2a4", "opening_id": "cbc465fcaac6e475e09c", "text_id": "2c148dae7c9530df3051", "size": 1, "nth": 0, "copies": 1}, "text": "- Rye is baked twice a week.", "swaps": [], "keeps": [], "is_safe": false, "is_own": true}]','["85f78f5fb1a2"]');
CREATE TABLE dossier_changes (
            id integer primary key autoincrement, at text not null, person_id text not null, agent text not null,
            revision integer not null, reason text not null, before text, after text,
            unique (person_id, agent, revision));
CREATE TABLE erased_senders (identity_id text primary key, at text not null);
CREATE TABLE evidence_places (
            item_id text not null, chunk_id text not null, state text not null, citation text not null,
            scope text not null, primary key (item_id, chunk_id));
CREATE TABLE expunged (
            length integer not null, hint integer not null, salt text not null, proof text not null, at text not null, form text not null default 'exact');
INSERT INTO "expunged" VALUES(15,31914,'e7fe0a5769a248e7bb1942de8b01031a','7ad713bb504f50fce0447e016e13a936e4141dffa37d6cf709e98e33b3143fec','2027-01-04T11:14:00.115428+00:00','reading');
CREATE TABLE failure_resets (at text not null);
CREATE TABLE feedback (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, chunk_id text not null, rating text not null, note text);
CREATE TABLE finding_counts (
            audited_at text not null, kind text not null, agent text not null, scope text not null,
            open integer not null, closed integer not null, chunk_count integer not null, sure integer);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','instruction','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','sensitive','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','contradiction','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','ignored_rule','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','dossier','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','dangling_link','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','outdated_page','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','response','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','broken_link','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','secret','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','recall_failing','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','unsaved_instruction','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','over_budget','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','lost_write','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','denylist','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','untrusted_write','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','stale','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','dead_reference','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','front_matter','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','not_loaded','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','unsupported_claim','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','repeated_failure','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','junk','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','duplicate','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:13:59.798154+00:00','orphan','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','contradiction','main','private',3,0,4,3);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','response','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','sensitive','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','outdated_page','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','dossier','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','instruction','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','dangling_link','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','broken_link','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','ignored_rule','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','unsupported_claim','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','duplicate','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','over_budget','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','orphan','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','denylist','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','secret','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','unsaved_instruction','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','lost_write','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','recall_failing','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','dead_reference','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','stale','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','repeated_failure','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','untrusted_write','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','front_matter','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','junk','main','private',0,0,4,0);
INSERT INTO "finding_counts" VALUES('2027-01-04T11:14:01.687654+00:00','not_loaded','main','private',0,0,4,0);
CREATE TABLE finding_days (
            day text not null, agent text not null, sure integer not null, leads integer not null, by_kind text not null,
            prompt_tokens integer not null, prompt_lines integer not null, prompt_lines_read integer not null);
CREATE TABLE findings_gone (at text not null, kind text not null, agent text not null);
CREATE TABLE findings_seen (content_key text primary key, at text not null, kind text, agent text) without rowid;
INSERT INTO "findings_seen" VALUES('08597a20a21e60e29505','2027-01-04T11:14:01.687654+00:00','contradiction','main');
INSERT INTO "findings_seen" VALUES('47c47eeb40cc26138ec3','2027-01-04T11:14:01.687654+00:00','contradiction','main');
INSERT INTO "findings_seen" VALUES('9f323e427da7809be913','2027-01-04T11:14:01.687654+00:00','contradiction','main');
CREATE TABLE finished_runs (at text not null);
CREATE TABLE hint_turns (
            thread text not null, number integer not null, turn_id text, at text not null,
            primary key (thread, number));
CREATE TABLE hints_given (
            thread text not null, subject text not null, number integer not null,
            primary key (thread, subject));
CREATE TABLE inherited_overrides (
            chunk_id text, override_id integer, primary key (chunk_id, override_id)) without rowid;
CREATE TABLE item_changes (
            seq integer primary key autoincrement, item_id text not null, kind text not null, agent text not null,
            scope text not null, status text not null, revision integer not null, at text not null,
            action text not null, author text not null, reason text, body text, key text unique, request text);
CREATE TABLE item_links (item_id text not null, role text not null, target text not null);
CREATE TABLE items (item_id text primary key, seq integer not null) without rowid;
CREATE TABLE maintenance_runs (ran_at text not null, summary text not null, counts text not null);
INSERT INTO "maintenance_runs" VALUES('2027-01-04T11:14:01.673679+00:00','Cards: 0 (0 weak). Entities: 0. Claims: 0. Evidence relinked: 0, gone: 0, no longer supporting: 0. In the trash and ready to purge: 0.','{"cards": 0, "weak_cards": 0, "entities": 0, "claims": 0, "relinked": 0, "gone": 0, "unsupported": 0, "ready_to_purge": 0}');
CREATE TABLE note_sightings (document_id text primary key, seen_at text not null) without rowid;
INSERT INTO "note_sightings" VALUES('6d68b05d08d54b73d7f8','2027-01-04T11:13:59.534621+00:00');
INSERT INTO "note_sightings" VALUES('8ccbbab94c9c7d1ac2a4','2027-01-04T11:13:59.534621+00:00');
INSERT INTO "note_sightings" VALUES('cbeee07575b2941330db','2027-01-04T11:13:59.534621+00:00');
CREATE TABLE note_versions (
            document_id text not null, at text not null, changed text not null, characters integer not null, lines integer not null);
INSERT INTO "note_versions" VALUES('8ccbbab94c9c7d1ac2a4','2027-01-04T11:14:01.913845+00:00','["1a7cbf26e1ae", "24e829ca60b9", "3d2f7bd0a6e2", "4868f8545467", "69c4c5ed96d7", "920b3eee8be7", "9a0a8f0fac37", "b22d57b68b67", "ecd20cacf4cf"]',236,12);
INSERT INTO "note_versions" VALUES('cbeee07575b2941330db','2027-01-04T11:14:01.916966+00:00','["5e23886d7b9b"]',10,1);
CREATE TABLE noticed_secrets (
            at text not null, content_key text not null, length integer not null, hint integer not null,
            salt text not null, proof text not null, form text not null);
CREATE TABLE originals (sha256 text primary key, content blob not null);
CREATE TABLE override_anchors (
            chunk_id text primary key, text_key text not null, number integer not null, outline text not null,
            lost_at text);
CREATE TABLE overrides (
            id integer primary key, at text not null, chunk_id text not null, field text not null,
            value text, note text);
CREATE TABLE packets (name text primary key, agent text not null, at text not null, lines text not null);
INSERT INTO "packets" VALUES('001-prompt-e7f29763','main','2027-01-04T11:14:01.344651+00:00','{"575ac58a1d4c38951448": {"path": "MEMORY.md", "line": 1, "seen": []}, "4e17af5bda847e87fe95": {"path": "MEMORY.md", "line": 3, "seen": ["c1c0aee96e2d"]}, "b84d638f8ed3fef2c789": {"path": "MEMORY.md", "line": 4, "seen": ["80fe30c4125d"]}, "b5f25647620b817bfe9e": {"path": "MEMORY.md", "line": 5, "seen": ["125fa801cd2e"]}, "40e391f181b42b160576": {"path": "MEMORY.md", "line": 6, "seen": []}, "ad210d91f6eadf3a10b8": {"path": "MEMORY.md", "line": 7, "seen": []}, "2bde14f56622747becf8": {"path": "MEMORY.md", "line": 9, "seen": []}, "c5417608348460ebc045": {"path": "MEMORY.md", "line": 11, "seen": []}, "ec4d384b7cc4530fb421": {"path": "MEMORY.md", "line": 12, "seen": []}, "051a35d5584b93aabf4e": {"path": "SOUL.md", "line": 1, "seen": []}}');
INSERT INTO "packets" VALUES('002-people-dbd3b02c','main','2027-01-04T11:14:01.344680+00:00','{"a278ad34a74364f3d957": {"case": 1}, "74809319bbdafbedcb2d": {"case": 2}}');
INSERT INTO "packets" VALUES('001-tidy-2bd09276','main','2027-01-04T11:14:01.376830+00:00','{"cbeee07575b2941330db": {"path": "SOUL.md", "first": 1, "last": 1, "hashes": ["9cb1b8c4b446", "b7b167e63d6d"]}, "8ccbbab94c9c7d1ac2a4": {"path": "MEMORY.md", "first": 1, "last": 12, "hashes": ["4cc36ace0796", "b7b167e63d6d", "c42d3cb4cff9", "072835218afb", "ac2337d97bbe", "30b6065164ee", "75a1e094af82", "b7b167e63d6d", "120010506fbc", "b7b167e63d6d", "3fa1a3c93c7d", "8410313d5eb7", "b7b167e63d6d"]}}');
CREATE TABLE person_events (
            id integer primary key autoincrement, at text not null, person_id text not null,
            event text not null, detail text not null);
CREATE TABLE person_receipts (
            thread text not null, person_id text not null, turn_id text, at text not null, text text not null,
            primary key (thread, person_id));
CREATE TABLE progress (journal_id text not null, writes integer not null);
INSERT INTO "progress" VALUES('64A56D3190A3A3ED',18);
CREATE TABLE proposal_decisions (proposal_id text primary key, at text not null, decision text not null);
CREATE TABLE purges (at text not null, finished_at text);
INSERT INTO "purges" VALUES('2027-01-04T11:14:00.116030+00:00','2027-01-04T11:14:01.134850+00:00');
CREATE TABLE queries (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, best_score real);
CREATE TABLE readings (
            line_key text primary key, agent text not null, at text not null, reader text not null,
            seen text not null, verdict_ids text not null);
INSERT INTO "readings" VALUES('40e391f181b42b160576','main','2027-01-04T11:14:01.359697+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('ec4d384b7cc4530fb421','main','2027-01-04T11:14:01.359745+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('4e17af5bda847e87fe95','main','2027-01-04T11:14:01.359754+00:00','an unnamed reader','["c1c0aee96e2d"]','["05278027965d2516"]');
INSERT INTO "readings" VALUES('ad210d91f6eadf3a10b8','main','2027-01-04T11:14:01.359760+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('051a35d5584b93aabf4e','main','2027-01-04T11:14:01.359765+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('b84d638f8ed3fef2c789','main','2027-01-04T11:14:01.359770+00:00','an unnamed reader','["80fe30c4125d"]','["4048b8b5c457f1f2"]');
INSERT INTO "readings" VALUES('2bde14f56622747becf8','main','2027-01-04T11:14:01.359774+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('b5f25647620b817bfe9e','main','2027-01-04T11:14:01.359781+00:00','an unnamed reader','["125fa801cd2e"]','["8bfe58aa676ee29a"]');
INSERT INTO "readings" VALUES('c5417608348460ebc045','main','2027-01-04T11:14:01.359786+00:00','an unnamed reader','[]','[]');
INSERT INTO "readings" VALUES('575ac58a1d4c38951448','main','2027-01-04T11:14:01.359792+00:00','an unnamed reader','[]','[]');
CREATE TABLE rewrites (
            agent text not null, document_id text not null, at text not null, hashes text not null, last_commit text,
            primary key (document_id, hashes));
CREATE TABLE sightings (text_key text primary key, absent_at text, seen_at text not null) without rowid;
INSERT INTO "sightings" VALUES('25ddc1acf4bcfa945899',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('34ed5d1d13ad155783ac',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('49c98598f2fd20a946d9',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('4e44c0f2dbbd1e19ac21',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('5c46138aa69a7ca0278f',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('7a18bc316d517913430c',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('8d1aef654e1a75711bea','2027-01-04T11:14:00.082862+00:00','2027-01-04T11:14:00.869145+00:00');
INSERT INTO "sightings" VALUES('ac2041552a4a4c6abd4b',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('cc7265d046d4ee28b801',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('corpus notes',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('d7e59a7898ff7b1b336f',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('fa78de13b1766b4019f8',NULL,'2027-01-04T11:14:00.074651+00:00');
INSERT INTO "sightings" VALUES('fcca4ab503ebaedcc816',NULL,'2027-01-04T11:14:00.074651+00:00');
CREATE TABLE tidy_changes (
            change_id text primary key, packet text not null, agent text not null, at text not null, reader text not null,
            anchors text not null, verdict_ids text not null, text text not null, move_to text not null);
INSERT INTO "tidy_changes" VALUES('t5f0ea1b','001-tidy-2bd09276','main','2027-01-04T11:14:01.396168+00:00','an unnamed reader','[{"document_id": "8ccbbab94c9c7d1ac2a4", "opening_id": "ec14c3a96480abf4a361", "text_id": "03211c799598683877a3", "size": 2, "nth": 0, "copies": 1}]','[]','- The mixer belongs to Petra, who lends it on Sundays.','');
CREATE TABLE tidy_choices (choice text, target text, primary key (choice, target)) without rowid;
INSERT INTO "tidy_choices" VALUES('kept','b84d638f8ed3fef2c789');
INSERT INTO "tidy_choices" VALUES('tidy','27278a4fefb373f91a03');
INSERT INTO "tidy_choices" VALUES('tidy','d95455800995480197ec');
CREATE TABLE tool_log (
            at text not null, agent text, audience text not null, tool text not null, action text not null,
            target text, outcome text not null);
CREATE TABLE topic_anchors (
            topic_id integer primary key, level text not null, size integer not null,
            is_current integer not null, anchors text not null);
CREATE TABLE topic_events (at text not null, event text not null, topic_id integer not null, other_topic_id integer);
CREATE TABLE topic_names (id integer primary key, at text not null, topic_id integer not null, name text not null);
CREATE TABLE topic_offers (day text not null, reader text not null, topic_id integer not null);
CREATE TABLE verdicts (
            verdict_id text primary key, agent text not null, at text not null, reader text not null,
            verdict text not null, confidence text not null, line_keys text not null, lines text not null,
            evidence text not null, why text not null, subject text not null, rewrite text);
INSERT INTO "verdicts" VALUES('05278027965d2516','main','2027-01-04T11:14:01.359797+00:00','an unnamed reader','outdated','high','["4e17af5bda847e87fe95"]','[[{"corpus": "notes", "path": "MEMORY.md", "line": 3, "hash": "c42d3cb4cff9"}]]','[[{"corpus": "notes", "path": "memory/2026-07-01.md", "line": 1, "hash": "c1c0aee96e2d"}]]','','','- Flour comes from the Brenner mill.');
INSERT INTO "verdicts" VALUES('4048b8b5c457f1f2','main','2027-01-04T11:14:01.360113+00:00','an unnamed reader','outdated','high','["b84d638f8ed3fef2c789"]','[[{"corpus": "notes", "path": "MEMORY.md", "line": 4, "hash": "072835218afb"}]]','[[{"corpus": "notes", "path": "memory/2026-07-01.md", "line": 2, "hash": "80fe30c4125d"}]]','','','');
INSERT INTO "verdicts" VALUES('8bfe58aa676ee29a','main','2027-01-04T11:14:01.360251+00:00','an unnamed reader','outdated','high','["b5f25647620b817bfe9e"]','[[{"corpus": "notes", "path": "MEMORY.md", "line": 5, "hash": "ac2337d97bbe"}]]','[[{"corpus": "notes", "path": "memory/2026-07-01.md", "line": 3, "hash": "125fa801cd2e"}]]','','','- Rye is baked on Thursdays.');
CREATE INDEX item_versions on item_changes (item_id);
CREATE INDEX item_links_from on item_links (item_id);
CREATE INDEX item_links_to on item_links (target, role);
CREATE INDEX overrides_by_target on overrides (chunk_id);
CREATE INDEX decisions_by_key on decisions (content_key);
CREATE INDEX note_versions_by_document on note_versions (document_id);
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 19;
PRAGMA journal_mode = wal;
