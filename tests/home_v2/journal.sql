BEGIN TRANSACTION;
CREATE TABLE alerts (
            alert_id integer primary key autoincrement, key text not null unique, kind text not null, agent text not null,
            subject text not null, about text not null, raised_at text not null, status text not null,
            attempts integer not null default 0, tried_at text, problem text);
INSERT INTO "alerts" VALUES(1,'c5c498c4df6b8439','fact','main','birthday','c5c498c4df6b8439','2027-01-01T05:01:37.742835+00:00','waiting',0,NULL,NULL);
CREATE TABLE alerts_seen (key text primary key) without rowid;
INSERT INTO "alerts_seen" VALUES('245b6d82f2e742682907');
INSERT INTO "alerts_seen" VALUES('5889912165e61bf2059d');
INSERT INTO "alerts_seen" VALUES('659eaec353a88bedc8c0');
INSERT INTO "alerts_seen" VALUES('c12c9be17be68ad6ea01');
INSERT INTO "alerts_seen" VALUES('c3420009302154ff');
INSERT INTO "alerts_seen" VALUES('c5c498c4df6b8439');
CREATE TABLE annotations (id integer primary key, at text not null, day text not null, text text not null);
INSERT INTO "annotations" VALUES(1,'2026-12-25T15:11:17.441035+00:00','2026-03-02','New prompt');
CREATE TABLE backfilled_days (at text not null, day text not null);
CREATE TABLE backups (at text not null, path text not null);
CREATE TABLE card_uses (item_id text primary key, uses integer not null, at text not null) without rowid;
CREATE TABLE confirmations (at text not null, content_key text not null, judge text not null);
CREATE TABLE decided_packs (pack_id text, chunk_id text, primary key (pack_id, chunk_id)) without rowid;
CREATE TABLE decisions (
            id integer primary key, at text not null, content_key text not null, kind text not null,
            status text not null, note text, until text, chunk_id text, replacement text);
INSERT INTO "decisions" VALUES(1,'2026-12-25T15:11:17.001033+00:00','fcadc1f34e4ed314f870','broken_link','dismissed','It is planned.',NULL,'386d048567f2dffb8c1f',NULL);
INSERT INTO "decisions" VALUES(2,'2027-01-01T05:01:37.483852+00:00','44d86b9b2cb906b8fe29','broken_link','resolved',NULL,NULL,'b2d0e4d6f835070edf71','- Prices are on the door.');
CREATE TABLE dossier_changes (
            id integer primary key autoincrement, at text not null, person_id text not null, agent text not null,
            revision integer not null, reason text not null, before text, after text,
            unique (person_id, agent, revision));
INSERT INTO "dossier_changes" VALUES(1,'2026-12-25T15:11:16.977490+00:00','pd3463bdef2c','main',1,'First.',NULL,'{"blurb": "Ana Ruiz runs the pottery.", "citations": ["notes:agents/main/sessions/dm.jsonl:2"], "claims": [], "verification": {"method": "manual", "note": "She said so."}, "scope": "private", "evidence": [{"chunk_id": "b7147c5c44ec00ccab21", "text_hash": "f4d7e6f0ffcb3a540a84", "corpus": "notes", "path": "agents/main/sessions/dm.jsonl", "citation": "notes:agents/main/sessions/dm.jsonl:2"}]}');
CREATE TABLE erased_senders (identity_id text primary key, at text not null);
CREATE TABLE evidence_places (
            item_id text not null, chunk_id text not null, state text not null, citation text not null,
            scope text not null, primary key (item_id, chunk_id));
CREATE TABLE expunged (
            length integer not null, hint integer not null, salt text not null, proof text not null, at text not null);
INSERT INTO "expunged" VALUES(9,25891,'c3dd04821a7743fa892f953d1dbc3bb2','e8fd832484d3e0015efebbaaae98d276814881ac8fa86925908baf02fa218af1','2026-12-25T15:11:17.539772+00:00');
CREATE TABLE failure_resets (at text not null);
CREATE TABLE feedback (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, chunk_id text not null, rating text not null, note text);
INSERT INTO "feedback" VALUES(1,'2026-12-25T15:11:17.534127+00:00',NULL,'owner','kiln','a1ebc90c2e16e4a08c1c','good',NULL);
CREATE TABLE finding_counts (
            audited_at text not null, kind text not null, agent text not null, scope text not null,
            open integer not null, closed integer not null, chunk_count integer not null, sure integer);
INSERT INTO "finding_counts" VALUES('2026-12-25T15:11:16.250554+00:00','broken_link','main','private',1,0,6,NULL);
INSERT INTO "finding_counts" VALUES('2026-12-25T15:11:20.037398+00:00','broken_link','main','private',0,1,7,NULL);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','broken_link','main','private',1,1,7,1);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','response','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','sensitive','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','contradiction','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','outdated_page','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','dossier','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','instruction','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','dangling_link','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','undated','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','ignored_rule','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','unsupported_claim','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','duplicate','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','over_budget','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','orphan','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','denylist','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','secret','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','unsaved_instruction','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','lost_write','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','dead_reference','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','recall_failing','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','stale','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','repeated_failure','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','front_matter','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','untrusted_write','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:36.380137+00:00','junk','main','private',0,0,7,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','unsupported_claim','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','duplicate','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','over_budget','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','orphan','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','denylist','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','secret','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','unsaved_instruction','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','lost_write','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','dead_reference','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','recall_failing','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','stale','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','repeated_failure','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','front_matter','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','untrusted_write','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','junk','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','broken_link','main','private',0,2,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','sensitive','main','private',1,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','response','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','contradiction','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','outdated_page','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','dossier','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','instruction','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','dangling_link','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','undated','main','private',0,0,10,0);
INSERT INTO "finding_counts" VALUES('2027-01-01T05:01:39.433238+00:00','ignored_rule','main','private',0,0,10,0);
CREATE TABLE findings_gone (at text not null, kind text not null, agent text not null);
CREATE TABLE findings_seen (content_key text primary key, at text not null, kind text, agent text) without rowid;
INSERT INTO "findings_seen" VALUES('44d86b9b2cb906b8fe29','2027-01-01T05:01:36.380137+00:00','broken_link','main');
INSERT INTO "findings_seen" VALUES('53451950ea6052ac2323','2027-01-01T05:01:39.433238+00:00',NULL,NULL);
INSERT INTO "findings_seen" VALUES('fcadc1f34e4ed314f870','2027-01-01T05:01:36.380137+00:00',NULL,NULL);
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
INSERT INTO "item_changes" VALUES(1,'c3420009302154ff','card','main','private','active',1,'2026-12-25T15:11:16.728486+00:00','remember','owner',NULL,'{"text": "The class meets in room 4.", "category": "fact", "importance": 0.5, "owner": null, "evidence": [], "written_at": "2026-12-25T15:11:16.687145+00:00"}',NULL,'76a99976a44d71aa257d');
INSERT INTO "item_changes" VALUES(2,'c3420009302154ff','card','main','private','active',2,'2026-12-25T15:11:16.735814+00:00','correct','owner','It moved.','{"text": "The class meets in room 9.", "category": "fact", "importance": 0.5, "owner": null, "evidence": [], "written_at": "2026-12-25T15:11:16.735781+00:00"}',NULL,'efe83d90881a40ae7a63');
INSERT INTO "item_changes" VALUES(3,'e2efe2581ce5341c','entity','main','private','active',1,'2026-12-25T15:11:16.742160+00:00','add','owner',NULL,'{"type": "concept", "name": "Kiln", "aliases": ["the oven"], "properties": {}, "parent": null}',NULL,'47a72760c9569fc2170c');
INSERT INTO "item_changes" VALUES(4,'e17facd0c31054d2','entity','main','private','active',1,'2026-12-25T15:11:16.747962+00:00','add','owner',NULL,'{"type": "concept", "name": "Firing", "aliases": [], "properties": {}, "parent": null}',NULL,'47b488148e61daa8d181');
INSERT INTO "item_changes" VALUES(5,'r98ffc25185664b6','relation','main','private','active',1,'2026-12-25T15:11:16.754149+00:00','relate','owner',NULL,'{"source": "e2efe2581ce5341c", "relation": "related_to", "target": "e17facd0c31054d2"}',NULL,'521d5186db93de511f15');
INSERT INTO "item_changes" VALUES(6,'kd6fdbfa18c154e2','claim','main','private','active',1,'2026-12-25T15:11:16.772469+00:00','claim','owner',NULL,'{"text": "The kiln is fired on Tuesdays.", "written_at": "2026-12-25T15:11:16.759575+00:00", "valid_from": null, "valid_until": null, "subject": "e2efe2581ce5341c", "subject_name": "Kiln", "evidence": [{"chunk_id": "c860b8a26edbd6e6e2bf", "document_id": "7933bbc8dec7ac1fe06d", "agent": "main", "scope": "private", "citation": "notes:2026-03-02.md:1", "quote": "The kiln is fired on Tuesdays.", "said_at": "2026-03-02T00:00:00+00:00", "sender_id": null}], "depends_on": []}',NULL,'79d0e10efa9fec24bd7d');
INSERT INTO "item_changes" VALUES(7,'f2189b80a25504f9','attachment','main','private','active',1,'2027-01-01T05:01:37.235213+00:00','attach','owner',NULL,'{"text": "Room 9 has twelve wheels.\n", "syntax": "text", "notice": null, "original_id": "1af785f659cb42c0cfba6d672c33171d032f191535c3bfb40abaf864d015682b", "size_bytes": 26, "written_at": "2027-01-01T05:01:37.233958+00:00", "name": "plan.txt", "subject": "c3420009302154ff"}',NULL,'aff53d0419a6a67bc353');
INSERT INTO "item_changes" VALUES(8,'d7cdab6b5d6814e4','report','main','private','active',1,'2027-01-01T05:01:37.372386+00:00','save','owner',NULL,'{"name": "Firings", "text": "Two firings were made in March.", "syntax": "markdown", "size_bytes": 31, "written_at": "2027-01-01T05:01:37.309462+00:00"}',NULL,'f7c745feb520dfeb9a25');
INSERT INTO "item_changes" VALUES(9,'c5c498c4df6b8439','card','main','private','active',1,'2027-01-01T05:01:37.668202+00:00','remember','owner',NULL,'{"text": "Ana Ruiz''s birthday is on 4 May.", "category": "fact", "importance": 0.5, "owner": null, "evidence": [], "written_at": "2027-01-01T05:01:37.606690+00:00"}',NULL,'e0f0b2d1d7cd6916e8ea');
CREATE TABLE item_links (item_id text not null, role text not null, target text not null);
INSERT INTO "item_links" VALUES('e2efe2581ce5341c','name','kiln');
INSERT INTO "item_links" VALUES('e2efe2581ce5341c','name','the oven');
INSERT INTO "item_links" VALUES('e17facd0c31054d2','name','firing');
INSERT INTO "item_links" VALUES('r98ffc25185664b6','target','e17facd0c31054d2');
INSERT INTO "item_links" VALUES('r98ffc25185664b6','source','e2efe2581ce5341c');
INSERT INTO "item_links" VALUES('kd6fdbfa18c154e2','subject','e2efe2581ce5341c');
INSERT INTO "item_links" VALUES('f2189b80a25504f9','subject','c3420009302154ff');
CREATE TABLE items (item_id text primary key, seq integer not null) without rowid;
INSERT INTO "items" VALUES('c3420009302154ff',2);
INSERT INTO "items" VALUES('c5c498c4df6b8439',9);
INSERT INTO "items" VALUES('d7cdab6b5d6814e4',8);
INSERT INTO "items" VALUES('e17facd0c31054d2',4);
INSERT INTO "items" VALUES('e2efe2581ce5341c',3);
INSERT INTO "items" VALUES('f2189b80a25504f9',7);
INSERT INTO "items" VALUES('kd6fdbfa18c154e2',6);
INSERT INTO "items" VALUES('r98ffc25185664b6',5);
CREATE TABLE maintenance_runs (ran_at text not null, summary text not null, counts text not null);
INSERT INTO "maintenance_runs" VALUES('2026-12-25T15:11:16.221891+00:00','Cards: 0 (0 weak). Entities: 1. Claims: 0. Evidence relinked: 0, gone: 0, no longer supporting: 0. In the trash and ready to purge: 0.','{"cards": 0, "weak_cards": 0, "entities": 1, "claims": 0, "relinked": 0, "gone": 0, "unsupported": 0, "ready_to_purge": 0}');
INSERT INTO "maintenance_runs" VALUES('2026-12-25T15:11:20.004225+00:00','Cards: 1 (0 weak). Entities: 3. Claims: 1. Evidence relinked: 0, gone: 0, no longer supporting: 0. In the trash and ready to purge: 0.','{"cards": 1, "weak_cards": 0, "entities": 3, "claims": 1, "relinked": 0, "gone": 0, "unsupported": 0, "ready_to_purge": 0}');
INSERT INTO "maintenance_runs" VALUES('2027-01-01T05:01:36.369936+00:00','Cards: 1 (0 weak). Entities: 3. Claims: 1. Evidence relinked: 0, gone: 0, no longer supporting: 0. In the trash and ready to purge: 0.','{"cards": 1, "weak_cards": 0, "entities": 3, "claims": 1, "relinked": 0, "gone": 0, "unsupported": 0, "ready_to_purge": 0}');
INSERT INTO "maintenance_runs" VALUES('2027-01-01T05:01:39.405475+00:00','Cards: 2 (0 weak). Entities: 3. Claims: 1. Evidence relinked: 0, gone: 0, no longer supporting: 0. In the trash and ready to purge: 0.','{"cards": 2, "weak_cards": 0, "entities": 3, "claims": 1, "relinked": 0, "gone": 0, "unsupported": 0, "ready_to_purge": 0}');
CREATE TABLE note_sightings (document_id text primary key, seen_at text not null) without rowid;
INSERT INTO "note_sightings" VALUES('7933bbc8dec7ac1fe06d','2027-01-01T05:01:31.439192+00:00');
INSERT INTO "note_sightings" VALUES('8ccbbab94c9c7d1ac2a4','2027-01-01T05:01:31.439192+00:00');
CREATE TABLE originals (sha256 text primary key, content blob not null);
INSERT INTO "originals" VALUES('1af785f659cb42c0cfba6d672c33171d032f191535c3bfb40abaf864d015682b',X'526F6F6D203920686173207477656C766520776865656C732E0A');
CREATE TABLE override_anchors (
            chunk_id text primary key, text_key text not null, number integer not null, outline text not null,
            lost_at text);
INSERT INTO "override_anchors" VALUES('e08ae66376bb26d136db','4d338fb57cd7cbec4f05',0,'{"path_keys": ["f84e943f93be1ad54c3d"], "size": 4, "sample": ["4d338fb57cd7cbec4f05", "ae82262a68ee99481961", "b454b621c18f8794b7f3", "d1f6c68d36d9cb99953e"]}',NULL);
INSERT INTO "override_anchors" VALUES('9e441da397024e264f63','19f8b7163710c1b93419',0,'{"path_keys": ["2e1f1dc7f55bcd38f908"], "size": 3, "sample": ["19f8b7163710c1b93419", "63cf46cae524ea0af3b7", "728370a195e201da6beb"]}',NULL);
CREATE TABLE overrides (
            id integer primary key, at text not null, chunk_id text not null, field text not null,
            value text, note text);
INSERT INTO "overrides" VALUES(1,'2026-12-25T15:11:17.338191+00:00','e08ae66376bb26d136db','serving','block',NULL);
INSERT INTO "overrides" VALUES(2,'2027-01-01T05:01:37.569210+00:00','9e441da397024e264f63','serving','block',NULL);
CREATE TABLE person_events (
            id integer primary key autoincrement, at text not null, person_id text not null,
            event text not null, detail text not null);
CREATE TABLE person_receipts (
            thread text not null, person_id text not null, turn_id text, at text not null, text text not null,
            primary key (thread, person_id));
CREATE TABLE progress (journal_id text not null, writes integer not null);
INSERT INTO "progress" VALUES('9379AE2A181CA438',16);
CREATE TABLE proposal_decisions (proposal_id text primary key, at text not null, decision text not null);
CREATE TABLE purges (at text not null, finished_at text);
INSERT INTO "purges" VALUES('2026-12-25T15:11:17.541579+00:00','2026-12-25T15:11:19.245593+00:00');
CREATE TABLE queries (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, best_score real);
CREATE TABLE sightings (text_key text primary key, absent_at text, seen_at text not null) without rowid;
INSERT INTO "sightings" VALUES('19f8b7163710c1b93419',NULL,'2027-01-01T05:01:36.969834+00:00');
INSERT INTO "sightings" VALUES('4d338fb57cd7cbec4f05',NULL,'2026-12-25T15:11:16.614337+00:00');
INSERT INTO "sightings" VALUES('63cf46cae524ea0af3b7',NULL,'2027-01-01T05:01:36.969834+00:00');
INSERT INTO "sightings" VALUES('728370a195e201da6beb',NULL,'2027-01-01T05:01:36.969834+00:00');
INSERT INTO "sightings" VALUES('84d53a519954b4ec0ba7','2027-01-01T05:01:36.979865+00:00','2027-01-01T05:01:40.181101+00:00');
INSERT INTO "sightings" VALUES('88145ecda5dfc4cc3ec9',NULL,'2026-12-25T15:11:16.614337+00:00');
INSERT INTO "sightings" VALUES('9e2dd30b37c1a46e706e','2027-01-01T05:01:36.979865+00:00','2027-01-01T05:01:40.181101+00:00');
INSERT INTO "sightings" VALUES('ae82262a68ee99481961','2026-12-25T15:11:16.616510+00:00','2026-12-25T15:11:18.744324+00:00');
INSERT INTO "sightings" VALUES('b454b621c18f8794b7f3',NULL,'2026-12-25T15:11:16.614337+00:00');
INSERT INTO "sightings" VALUES('b9c30dc94035a00c9f26','2027-01-01T05:01:36.979865+00:00','2027-01-01T05:01:40.181101+00:00');
INSERT INTO "sightings" VALUES('corpus notes',NULL,'2026-12-25T15:11:16.614337+00:00');
INSERT INTO "sightings" VALUES('d1f6c68d36d9cb99953e',NULL,'2026-12-25T15:11:16.614337+00:00');
INSERT INTO "sightings" VALUES('eca507595bf3b0fef363','2026-12-25T15:11:16.616510+00:00','2026-12-25T15:11:18.744324+00:00');
CREATE TABLE tool_log (
            at text not null, agent text, audience text not null, tool text not null, action text not null,
            target text, outcome text not null);
CREATE TABLE topic_anchors (
            topic_id integer primary key, level text not null, size integer not null,
            is_current integer not null, anchors text not null);
CREATE TABLE topic_events (at text not null, event text not null, topic_id integer not null, other_topic_id integer);
CREATE TABLE topic_names (id integer primary key, at text not null, topic_id integer not null, name text not null);
CREATE TABLE topic_offers (day text not null, reader text not null, topic_id integer not null);
CREATE INDEX item_versions on item_changes (item_id);
CREATE INDEX item_links_from on item_links (item_id);
CREATE INDEX item_links_to on item_links (target, role);
CREATE INDEX overrides_by_target on overrides (chunk_id);
CREATE INDEX decisions_by_key on decisions (content_key);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('item_changes',9);
INSERT INTO "sqlite_sequence" VALUES('dossier_changes',1);
INSERT INTO "sqlite_sequence" VALUES('alerts',1);
COMMIT;
PRAGMA user_version = 13;
PRAGMA journal_mode = wal;
