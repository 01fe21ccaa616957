CREATE TABLE impact_review_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT impact_review_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO impact_review_version (version_num) VALUES ('0003');
CREATE TABLE impact_review_events (
	review VARCHAR(200) NOT NULL, 
	sequence INTEGER NOT NULL, 
	request_id VARCHAR(200) NOT NULL, 
	type VARCHAR(40) NOT NULL, 
	body TEXT NOT NULL, 
	digest VARCHAR(64) NOT NULL, 
	receipts TEXT, 
	PRIMARY KEY (review, sequence), 
	CONSTRAINT impact_review_events_request UNIQUE (review, request_id)
);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 1, 'c6849226889840aea3c0d0c9f07c1e2d', 'pinned', '{"sequence":1,"at":"2026-12-29T10:35:21.173504Z","request_id":"c6849226889840aea3c0d0c9f07c1e2d","by":"product@example.com","plan":{"text":"{\"baseline_days\":28,\"checkpoints\":[14],\"exclude_days\":[],\"history_days\":28,\"hypothesis\":\"More workspaces invite a teammate.\",\"method\":\"donors-1\",\"metrics\":[{\"expect\":{\"from\":0.2,\"to\":0.25},\"kind\":\"share\",\"matures_after\":0,\"name\":\"invites\",\"source\":\"warehouse\",\"sql\":\"SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end\"}],\"params\":{},\"questions\":[],\"ramp_days\":0,\"timezone\":\"UTC\"}","details":{"channel":"#growth","escalate_to":"head@example.com","id":"restored-from-a-backup","links":[],"owner":"product@example.com","read_at":"09:00:00","reviewers":["eng@example.com"],"source":"warehouse","tags":[],"title":"New checklist","wait_for_data":"86400s"},"holiday_dates":[]},"pinned_at":"2026-12-29T10:35:20.957155Z","epoch":"01a2c15e-6dfd-721a-aa05-2e8960f8febb","launch":null,"clock":null,"queue":"default/checklist-3cb979e8","outlook":[]}', '4f5126ed14f594fa8fde7ce0cb3a8b3116c2c028ad43873632b412e4ae65808e', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 2, 'dc753c360a0e4718872bf87c4715b69d', 'delivery_claimed', '{"sequence":2,"at":"2026-12-29T10:35:21.353267Z","request_id":"dc753c360a0e4718872bf87c4715b69d","message":1,"destination":"slack","channel":"C00000001","key":"restored-from-a-backup/20261229103520957155/pin/#growth","until":"2026-12-29T10:35:23.352781Z","follows":0,"images":{}}', 'd173072990faedc36f8ef868cbc42c99ea6965114b76c07b852c15c6cb52b2de', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 3, 'dcc4c8859b5b4a37b2db070b64debbd2', 'delivered', '{"sequence":3,"at":"2026-12-29T10:35:21.368831Z","request_id":"dcc4c8859b5b4a37b2db070b64debbd2","message":1,"destination":"slack","to":"C00000001","ts":"1798540521.367547","channel":"#growth","members":{"product@example.com":"U00000003","eng@example.com":"U00000004","head@example.com":"U00000005"},"images":{}}', '031d03d0383d4116152dfcd871c94ca69e9fe34c400cad1b9d96656e94974b85', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 4, 'lost/2026-12-29 10:35:21.945630+00:00', 'lost', '{"sequence":4,"at":"2026-12-29T10:35:22.360460Z","request_id":"lost/2026-12-29 10:35:21.945630+00:00","kinds":["noted","refused"],"seal":"c9380936ccbfba63e51c1aa3e9a350bd63133120dfa2135cb116b4d3bf0684c4","until":"2026-12-29T10:35:21.945630Z","asked":false}', '5ae10198f62e7d7c0b7bc6583ee09005eda30480f72fa769c85e145454ae56d5', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 5, '319233bbc0ea4cdea3d1b7676e35847e', 'noted', '{"sequence":5,"at":"2026-12-29T10:35:22.371274Z","request_id":"319233bbc0ea4cdea3d1b7676e35847e","by":"product@example.com","via":"python","sent_at":"2026-12-29T10:35:22.136690Z","slack_member":null,"brief":null,"as_admin":false,"text":"This is kept."}', '5154db8a81d1556cf268d9c9f4a56c6c9cbab2dae0c87e487da07add0cb16bca', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 6, '1ea7c92f3bec46198a62bc8c33c18887', 'delivery_claimed', '{"sequence":6,"at":"2026-12-29T10:35:22.548519Z","request_id":"1ea7c92f3bec46198a62bc8c33c18887","message":4,"destination":"slack","channel":"C00000001","key":"restored-from-a-backup/20261229103520957155/lost/2026-12-29 10:35:21.945630+00:00","until":"2026-12-29T10:35:24.547806Z","follows":0,"images":{}}', '55b030f2fa9fbebf93627ace874095c8826861503f9e4d7e07f443028d217264', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 7, '47aa5b48eb01465990d6644fbdfb4388', 'delivered', '{"sequence":7,"at":"2026-12-29T10:35:22.573609Z","request_id":"47aa5b48eb01465990d6644fbdfb4388","message":4,"destination":"slack","to":"C00000001","ts":"1798540522.572192","channel":"#growth","members":{},"images":{}}', 'b04f7377865154e7058a7deb3b3f18a3656a88d0498f4b5cc48c563ab9f1fbbd', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 8, 'f17b69662441458e93dd067f4b662a9a', 'delivery_claimed', '{"sequence":8,"at":"2026-12-29T10:35:22.957089Z","request_id":"f17b69662441458e93dd067f4b662a9a","message":5,"destination":"slack","channel":"C00000001","key":"restored-from-a-backup/20261229103520957155/319233bbc0ea4cdea3d1b7676e35847e","until":"2026-12-29T10:35:24.956328Z","follows":0,"images":{}}', '0e767ec6cdc0182bfa54c43e6295fd3ebdb891eac69db8fe59a98a7914b9dd54', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('restored-from-a-backup', 9, 'a4f69d0fcfb349c684f9ec162ec10efc', 'delivered', '{"sequence":9,"at":"2026-12-29T10:35:22.979026Z","request_id":"a4f69d0fcfb349c684f9ec162ec10efc","message":5,"destination":"slack","to":"C00000001","ts":"1798540522.967604","channel":"#growth","members":{},"images":{}}', '9255ffe5598c1edc79fd4effe209f74cc034fdbb737dae27134726d5407dd1c0', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('with-refused-mail', 1, '6a572f55a4e949398659b7369507f6dd', 'pinned', '{"sequence":1,"at":"2026-12-29T10:35:23.802849Z","request_id":"6a572f55a4e949398659b7369507f6dd","by":"product@example.com","plan":{"text":"{\"baseline_days\":28,\"checkpoints\":[14],\"exclude_days\":[],\"history_days\":28,\"hypothesis\":\"More workspaces invite a teammate.\",\"method\":\"donors-1\",\"metrics\":[{\"expect\":{\"from\":0.2,\"to\":0.25},\"kind\":\"share\",\"matures_after\":0,\"name\":\"invites\",\"source\":\"warehouse\",\"sql\":\"SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end\"}],\"params\":{},\"questions\":[],\"ramp_days\":0,\"timezone\":\"UTC\"}","details":{"channel":"#growth","escalate_to":"head@example.com","id":"with-refused-mail","links":[],"notify":["email"],"owner":"product@example.com","read_at":"09:00:00","reviewers":["outsider@example.com"],"source":"warehouse","tags":[],"title":"New checklist","wait_for_data":"86400s"},"holiday_dates":[]},"pinned_at":"2026-12-29T10:35:23.438888Z","epoch":"01a2c15e-77ae-7d87-b739-f7de7e2e87d4","launch":null,"clock":null,"queue":"default/checklist-cec2f1f0","outlook":[]}', '22980cc771723b7a5500d4b79a4d204e2a441ada837cb3c66ff389cb36346d88', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('with-refused-mail', 2, '0cb2f367364547b39d94a916737d66cb', 'delivery_claimed', '{"sequence":2,"at":"2026-12-29T10:35:23.959552Z","request_id":"0cb2f367364547b39d94a916737d66cb","message":1,"destination":"mailto:product@example.com","channel":"127.0.0.1","key":null,"until":"2026-12-29T10:36:03.957942Z","follows":0,"images":{}}', '87bdec8db66c1e52d03376f124e85cac0ddfdbc17dd5ab4210bf47f2241c835c', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('with-refused-mail', 3, 'b904fa6e5ba74c92bee44dbaf26e0bbc', 'delivered', '{"sequence":3,"at":"2026-12-29T10:35:24.158127Z","request_id":"b904fa6e5ba74c92bee44dbaf26e0bbc","message":1,"destination":"mailto:product@example.com","to":"product@example.com","ts":null,"channel":null,"members":{},"images":{}}', '72cf48347ef55647e273d908d89b170378bf88eb0e85befb573d56b2b06a2385', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('with-refused-mail', 4, '8d2969b36cf94aaaad637cb782358a25', 'delivery_claimed', '{"sequence":4,"at":"2026-12-29T10:35:24.310595Z","request_id":"8d2969b36cf94aaaad637cb782358a25","message":1,"destination":"mailto:outsider@example.com","channel":"127.0.0.1","key":null,"until":"2026-12-29T10:36:04.304515Z","follows":0,"images":{}}', 'd4b16758396e9506292b3e087d413f58df2234f76631dbd7d6858dd1b7ddf3b0', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('with-refused-mail', 5, '0a127e52cdb04bdca215c2ad12f0aa8c', 'undelivered', '{"sequence":5,"at":"2026-12-29T10:35:24.453359Z","request_id":"0a127e52cdb04bdca215c2ad12f0aa8c","message":1,"destination":"mailto:outsider@example.com","why":"The mail server 127.0.0.1 refused outsider@example.com (550 No such user). Ask whoever runs it.","until":"2026-12-29T10:35:25.451349Z","releases_claim":true,"needs_person":true,"own_fault":false}', 'cbe4d3f4fb087376b4a1ab93cc598d0976f9c602b56e75995cb78dd67485012f', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('held-up-by-late-data', 1, '21019ef7b764494ab3672122ee685070', 'pinned', '{"sequence":1,"at":"2026-12-29T10:35:25.148877Z","request_id":"21019ef7b764494ab3672122ee685070","by":"product@example.com","plan":{"text":"{\"baseline_days\":28,\"checkpoints\":[7,30],\"exclude_days\":[],\"history_days\":28,\"hypothesis\":\"More workspaces invite a teammate.\",\"method\":\"donors-1\",\"metrics\":[{\"expect\":{\"from\":0.2,\"to\":0.25},\"freshness\":\"SELECT ''2026-12-23''\",\"kind\":\"share\",\"matures_after\":0,\"name\":\"invites\",\"source\":\"warehouse\",\"sql\":\"SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end\"}],\"params\":{},\"questions\":[],\"ramp_days\":0,\"timezone\":\"UTC\"}","details":{"channel":"#growth","escalate_to":"head@example.com","id":"held-up-by-late-data","launch":"2026-12-19","links":[],"owner":"product@example.com","read_at":"09:00:00","reviewers":["eng@example.com"],"source":"warehouse","tags":[],"title":"New checklist","wait_for_data":"604800s"},"holiday_dates":[]},"pinned_at":"2026-12-29T10:35:24.876816Z","epoch":"01a2c15e-7d4c-7c6d-9783-cb989d889b7a","launch":null,"clock":null,"queue":"default/checklist-9d28943c","outlook":[]}', '021a42781ce3d4223d51593e118d1988e60e9b78c65eedf9594607314e2b9477', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('held-up-by-late-data', 2, 'd093ccb0ed274cccbf78fa08ac31d37c', 'delivery_claimed', '{"sequence":2,"at":"2026-12-29T10:35:25.401053Z","request_id":"d093ccb0ed274cccbf78fa08ac31d37c","message":1,"destination":"slack","channel":"C00000001","key":"held-up-by-late-data/20261229103524876816/pin/#growth","until":"2026-12-29T10:35:27.393812Z","follows":0,"images":{}}', '433fc12b04882e68dae352b99f3f717d846a9ef3b425f11a9540737801aa1f99', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('held-up-by-late-data', 3, '386ba5d151f64844bb8260c7f60b229f', 'delivered', '{"sequence":3,"at":"2026-12-29T10:35:25.415373Z","request_id":"386ba5d151f64844bb8260c7f60b229f","message":1,"destination":"slack","to":"C00000001","ts":"1798540525.412157","channel":"#growth","members":{"product@example.com":"U00000003","eng@example.com":"U00000004","head@example.com":"U00000005"},"images":{}}', '3c3a2d2b44da2b4a0d8d282d57370f0f5d933f7d9b45e4b6f94b2984c3510f98', NULL);
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('held-up-by-late-data', 4, 'c24e7565826f4ffc9902cf5ffc4a650a', 'baseline_frozen', '{"sequence":4,"at":"2026-12-29T10:35:25.560009Z","request_id":"c24e7565826f4ffc9902cf5ffc4a650a","seal":"47b36bc69d29eb9a612bb4821c4f47fa778efad5f85df11ae87e09fc228f6dea","launch":"2026-12-19T00:00:00Z","baselines":{"invites":0.22}}', '85d50c5b79d49dc6ff595dd26e32b63e3131733a1b3d663a27ba9171f2184090', '[{"metric":"invites","source":"warehouse","sql":"SELECT day, numerator, denominator FROM invites WHERE day >= :start AND day < :end","bound":{"start":"2026-11-21","end":"2026-12-19","start_utc":"2026-11-21T00:00:00+00:00","end_utc":"2026-12-19T00:00:00+00:00","timezone":"UTC"},"ran_at":"2026-12-29T10:35:25.548380Z","columns":["day","numerator","denominator"],"rows":[["2026-11-21",220.0,1000.0],["2026-11-22",220.0,1000.0],["2026-11-23",220.0,1000.0],["2026-11-24",220.0,1000.0],["2026-11-25",220.0,1000.0],["2026-11-26",220.0,1000.0],["2026-11-27",220.0,1000.0],["2026-11-28",220.0,1000.0],["2026-11-29",220.0,1000.0],["2026-11-30",220.0,1000.0],["2026-12-01",220.0,1000.0],["2026-12-02",220.0,1000.0],["2026-12-03",220.0,1000.0],["2026-12-04",220.0,1000.0],["2026-12-05",220.0,1000.0],["2026-12-06",220.0,1000.0],["2026-12-07",220.0,1000.0],["2026-12-08",220.0,1000.0],["2026-12-09",220.0,1000.0],["2026-12-10",220.0,1000.0],["2026-12-11",220.0,1000.0],["2026-12-12",220.0,1000.0],["2026-12-13",220.0,1000.0],["2026-12-14",220.0,1000.0],["2026-12-15",220.0,1000.0],["2026-12-16",220.0,1000.0],["2026-12-17",220.0,1000.0],["2026-12-18",220.0,1000.0]],"bad_rows":[],"returned":28,"dialect":"sqlite","version":2,"loaded_until":"2026-12-24T00:00:00Z","failure":null,"unreachable":false,"original":false,"files":[]}]');
INSERT INTO impact_review_events (review, sequence, request_id, type, body, digest, receipts) VALUES ('held-up-by-late-data', 5, '9e63fe665ac9495ba2e19fde3372d793', 'postponed', '{"sequence":5,"at":"2026-12-29T10:35:25.826052Z","request_id":"9e63fe665ac9495ba2e19fde3372d793","task":"Measure: Day 7 from 2026-12-19","cause":"late_data","why":"Invites has data only up to 23 December.","until":"2026-12-29T11:35:25.807086Z","announce":false}', '8f839ae82638c50558136652a7786b2a2c9e64eb18aeb6332ce26ff42abaca06', NULL);
CREATE TABLE impact_review_reviews (
	id VARCHAR(200) NOT NULL, 
	status VARCHAR(40) NOT NULL, 
	undelivered INTEGER NOT NULL, 
	closed BOOLEAN NOT NULL, 
	rehearsal BOOLEAN NOT NULL, 
	pinned_at VARCHAR(40) NOT NULL, 
	launch VARCHAR(40), 
	next_due VARCHAR(40), 
	head VARCHAR(64) NOT NULL, 
	summary TEXT NOT NULL, debrief BOOLEAN DEFAULT 0 NOT NULL, superseded BOOLEAN DEFAULT 0 NOT NULL, follows VARCHAR(200), decision VARCHAR(20), ended_at VARCHAR(40), seconds_to_decide FLOAT, verdict VARCHAR(20), share_of_expected FLOAT, goal TEXT, dated VARCHAR(10), waiting_since VARCHAR(40), alerting BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO impact_review_reviews (id, status, undelivered, closed, rehearsal, pinned_at, launch, next_due, head, summary, debrief, superseded, follows, decision, ended_at, seconds_to_decide, verdict, share_of_expected, goal, dated, waiting_since, alerting) VALUES ('restored-from-a-backup', 'pinned', 0, 0, 0, '2026-12-29T10:35:20.957155+00:00', NULL, NULL, '9255ffe5598c1edc79fd4effe209f74cc034fdbb737dae27134726d5407dd1c0', '{"id": "restored-from-a-backup", "title": "New checklist", "status": "pinned", "seal": "c9380936ccbfba63e51c1aa3e9a350bd63133120dfa2135cb116b4d3bf0684c4", "owner": "product@example.com", "deciders": ["product@example.com", "eng@example.com", "head@example.com"], "channel": "#growth", "launch": null, "timezone": "UTC", "follows": null, "rehearsal": false, "next_due": null, "changed_at": "2026-12-29T10:35:22.371274+00:00", "waiting_since": null, "headline": null, "decision": null, "cancelled": null, "superseded": null, "date": "2026-12-29", "tags": [], "debrief_of": null, "waiting_for": null, "broken_queries": {}, "alerts": [], "undelivered": 0, "delivery_fault": null, "deactivated": [], "queue": "default/checklist-3cb979e8", "overdue": false}', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-29', NULL, 0);
INSERT INTO impact_review_reviews (id, status, undelivered, closed, rehearsal, pinned_at, launch, next_due, head, summary, debrief, superseded, follows, decision, ended_at, seconds_to_decide, verdict, share_of_expected, goal, dated, waiting_since, alerting) VALUES ('with-refused-mail', 'pinned', 1, 0, 0, '2026-12-29T10:35:23.438888+00:00', NULL, NULL, 'cbe4d3f4fb087376b4a1ab93cc598d0976f9c602b56e75995cb78dd67485012f', '{"id": "with-refused-mail", "title": "New checklist", "status": "pinned", "seal": "c9380936ccbfba63e51c1aa3e9a350bd63133120dfa2135cb116b4d3bf0684c4", "owner": "product@example.com", "deciders": ["product@example.com", "outsider@example.com", "head@example.com"], "channel": "#growth", "launch": null, "timezone": "UTC", "follows": null, "rehearsal": false, "next_due": null, "changed_at": "2026-12-29T10:35:23.438888+00:00", "waiting_since": null, "headline": null, "decision": null, "cancelled": null, "superseded": null, "date": "2026-12-29", "tags": [], "debrief_of": null, "waiting_for": null, "broken_queries": {}, "alerts": [], "undelivered": 1, "delivery_fault": "The mail server 127.0.0.1 refused outsider@example.com (550 No such user). Ask whoever runs it.", "deactivated": [], "queue": "default/checklist-cec2f1f0", "overdue": false}', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-29', NULL, 1);
INSERT INTO impact_review_reviews (id, status, undelivered, closed, rehearsal, pinned_at, launch, next_due, head, summary, debrief, superseded, follows, decision, ended_at, seconds_to_decide, verdict, share_of_expected, goal, dated, waiting_since, alerting) VALUES ('held-up-by-late-data', 'measuring', 0, 0, 0, '2026-12-29T10:35:24.876816+00:00', '2026-12-19T00:00:00.000000+00:00', '2026-12-26T09:00:00.000000+00:00', '8f839ae82638c50558136652a7786b2a2c9e64eb18aeb6332ce26ff42abaca06', '{"id": "held-up-by-late-data", "title": "New checklist", "status": "measuring", "seal": "47b36bc69d29eb9a612bb4821c4f47fa778efad5f85df11ae87e09fc228f6dea", "owner": "product@example.com", "deciders": ["product@example.com", "eng@example.com", "head@example.com"], "channel": "#growth", "launch": "2026-12-19T00:00:00+00:00", "timezone": "UTC", "follows": null, "rehearsal": false, "next_due": "2026-12-26T09:00:00+00:00", "changed_at": "2026-12-29T10:35:24.876816+00:00", "waiting_since": null, "headline": null, "decision": null, "cancelled": null, "superseded": null, "date": "2026-12-29", "tags": [], "debrief_of": null, "waiting_for": "Invites has data only up to 23 December.", "broken_queries": {}, "alerts": [], "undelivered": 0, "delivery_fault": null, "deactivated": [], "queue": "default/checklist-9d28943c", "overdue": true}', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-19', NULL, 1);
CREATE INDEX impact_review_reviews_launch ON impact_review_reviews (launch);
CREATE INDEX impact_review_reviews_follows ON impact_review_reviews (follows);
CREATE INDEX impact_review_reviews_decision ON impact_review_reviews (decision, ended_at);
CREATE INDEX impact_review_reviews_ended ON impact_review_reviews (closed, ended_at);
CREATE INDEX impact_review_reviews_status ON impact_review_reviews (status, pinned_at);
CREATE INDEX impact_review_reviews_totals ON impact_review_reviews (status, decision, verdict, superseded, debrief, rehearsal, seconds_to_decide, share_of_expected);
CREATE INDEX impact_review_reviews_seconds_to_decide ON impact_review_reviews (seconds_to_decide, rehearsal);
CREATE INDEX impact_review_reviews_share_of_expected ON impact_review_reviews (share_of_expected, rehearsal);
CREATE INDEX impact_review_reviews_order ON impact_review_reviews (closed, pinned_at DESC);
CREATE TABLE impact_review_documents (
	number INTEGER NOT NULL, 
	review VARCHAR(200) NOT NULL, 
	rehearsal BOOLEAN NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (number), 
	UNIQUE (review)
);
INSERT INTO impact_review_documents (number, review, rehearsal, title, body) VALUES (1, 'restored-from-a-backup', 0, 'New checklist', 'More workspaces invite a teammate.
This is kept.
restored-from-a-backup Invites');
INSERT INTO impact_review_documents (number, review, rehearsal, title, body) VALUES (2, 'with-refused-mail', 0, 'New checklist', 'More workspaces invite a teammate.
with-refused-mail Invites');
INSERT INTO impact_review_documents (number, review, rehearsal, title, body) VALUES (3, 'held-up-by-late-data', 0, 'New checklist', 'More workspaces invite a teammate.
held-up-by-late-data Invites');
CREATE VIRTUAL TABLE impact_review_search USING fts5(title, body, tokenize = 'porter unicode61');
INSERT INTO impact_review_search (title, body, rowid) VALUES ('New checklist', 'More workspaces invite a teammate.
This is kept.
restored-from-a-backup Invites', 1);
INSERT INTO impact_review_search (title, body, rowid) VALUES ('New checklist', 'More workspaces invite a teammate.
with-refused-mail Invites', 2);
INSERT INTO impact_review_search (title, body, rowid) VALUES ('New checklist', 'More workspaces invite a teammate.
held-up-by-late-data Invites', 3);
CREATE INDEX impact_review_reviews_dated ON impact_review_reviews (dated);
CREATE INDEX impact_review_reviews_waiting ON impact_review_reviews (status, waiting_since);
CREATE INDEX impact_review_reviews_verdict ON impact_review_reviews (verdict, ended_at);
CREATE INDEX impact_review_reviews_open ON impact_review_reviews (closed, next_due, status, alerting, rehearsal);
CREATE TABLE impact_review_deciders (
	review VARCHAR(200) NOT NULL, 
	person VARCHAR(400) NOT NULL, 
	rehearsal BOOLEAN NOT NULL, 
	waiting_since VARCHAR(40), 
	PRIMARY KEY (review, person)
);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('restored-from-a-backup', 'product@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('restored-from-a-backup', 'eng@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('restored-from-a-backup', 'head@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('with-refused-mail', 'product@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('with-refused-mail', 'outsider@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('with-refused-mail', 'head@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('held-up-by-late-data', 'product@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('held-up-by-late-data', 'eng@example.com', 0, NULL);
INSERT INTO impact_review_deciders (review, person, rehearsal, waiting_since) VALUES ('held-up-by-late-data', 'head@example.com', 0, NULL);
CREATE INDEX impact_review_deciders_waiting ON impact_review_deciders (waiting_since, person, rehearsal);
CREATE INDEX impact_review_deciders_person ON impact_review_deciders (person);
CREATE TABLE "impact_review_links" (
	review VARCHAR(200) NOT NULL, 
	shares VARCHAR(400) NOT NULL, 
	rehearsal BOOLEAN NOT NULL, 
	ended_at VARCHAR(40), 
	PRIMARY KEY (review, shares)
);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('restored-from-a-backup', 'query:5e6e07141de7209bbd947d2d305db98f236332b3c6d815f2e0d0972f311ceb06', 0, NULL);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('restored-from-a-backup', 'table:warehouse/invites', 0, NULL);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('with-refused-mail', 'query:5e6e07141de7209bbd947d2d305db98f236332b3c6d815f2e0d0972f311ceb06', 0, NULL);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('with-refused-mail', 'table:warehouse/invites', 0, NULL);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('held-up-by-late-data', 'query:5e6e07141de7209bbd947d2d305db98f236332b3c6d815f2e0d0972f311ceb06', 0, NULL);
INSERT INTO impact_review_links (review, shares, rehearsal, ended_at) VALUES ('held-up-by-late-data', 'table:warehouse/invites', 0, NULL);
CREATE INDEX impact_review_links_shares ON impact_review_links (shares, ended_at);
CREATE TABLE impact_review_readings (
	review VARCHAR(200) NOT NULL, 
	subject VARCHAR(200) NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (review)
);
CREATE TABLE impact_review_workers (
	id VARCHAR(32) NOT NULL, 
	queue VARCHAR(600) NOT NULL, 
	seen_at VARCHAR(40) NOT NULL, 
	has_slack BOOLEAN NOT NULL, 
	buttons_fault TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO impact_review_workers (id, queue, seen_at, has_slack, buttons_fault) VALUES ('1d475b2f3e374cb9a0cc4b4c21cff762', 'default/checklist-3cb979e8', '2026-12-29T10:35:23.137097+00:00', 1, NULL);
INSERT INTO impact_review_workers (id, queue, seen_at, has_slack, buttons_fault) VALUES ('aee9c7979d34479f9510a26359f3010c', 'default/checklist-cec2f1f0', '2026-12-29T10:35:23.354526+00:00', 1, NULL);
INSERT INTO impact_review_workers (id, queue, seen_at, has_slack, buttons_fault) VALUES ('de6282cb24924b3bb4e70ce098a311e9', 'default/checklist-9d28943c', '2026-12-29T10:35:24.793591+00:00', 1, NULL);
CREATE TABLE impact_review_identity (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO impact_review_identity (id) VALUES ('58fb9736e550460ab0ffafa704bc656b');