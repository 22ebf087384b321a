BEGIN TRANSACTION;
CREATE TABLE announcements (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (team, machine, subject)
);
CREATE TABLE answers (
    team TEXT NOT NULL,
    question TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (team, question)
);
CREATE TABLE change_subjects (
    team TEXT NOT NULL,
    subject TEXT NOT NULL,
    change_id TEXT NOT NULL,
    PRIMARY KEY (team, subject, change_id)
);
INSERT INTO "change_subjects" VALUES('local','db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md','c_947234f8b057');
INSERT INTO "change_subjects" VALUES('local','skill:make-deploy-fails-no-rule-to-make-target-deploy','c_947234f8b057');
INSERT INTO "change_subjects" VALUES('local','db:support/refunds/SKILL.md','c_9860f11be6b2');
INSERT INTO "change_subjects" VALUES('local','skill:refunds','c_9860f11be6b2');
INSERT INTO "change_subjects" VALUES('local','db:support/.memory/user-u-9.md','c_1b0e59b6981b');
INSERT INTO "change_subjects" VALUES('local','db:support/refunds/SKILL.md','c_d58855383630');
INSERT INTO "change_subjects" VALUES('local','skill:refunds','c_d58855383630');
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    place TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    agent TEXT NOT NULL,
    run TEXT NOT NULL,
    topic TEXT NOT NULL,
    storage TEXT NOT NULL,
    proposal TEXT NOT NULL,
    finding TEXT NOT NULL,
    undoes TEXT NOT NULL,
    undone_by TEXT NOT NULL,
    replaces TEXT NOT NULL,
    write_key TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "changes" VALUES(1,'local','ana','server','','c_947234f8b057','done','','r_507c9197c15b','team f_34bfdf06a3 ','team','p_eb9764a7dd2f','f_34bfdf06a3','','','','','{"id":"c_947234f8b057","form":"skill","title":"Created skill make-deploy-fails-no-rule-to-make-target-deploy","text":"---\nname: make-deploy-fails-no-rule-to-make-target-deploy\ndescription: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n---\n\nIn `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","reason":"`make deploy` fails: *** No rule to make target ''deploy''. Stop.","action":"create","topic":"team f_34bfdf06a3 ","hosts":[],"lesson":{"finding":"f_34bfdf06a3","key":"1:deba5c186cf221984330","wording":"Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.","scope":"project","projects":["/home/ana/shop"],"hosts":["claude"],"matcher":{"keys":["unknown_task make deploy"],"terms":[],"chances":["run:make deploy","run:make deploy-staging"]}},"undoes":"","replaces":"","storage":"team","skills":["make-deploy-fails-no-rule-to-make-target-deploy"],"project":"/home/ana/shop","origin":"user","agent":"","run":"r_507c9197c15b","conversation":"","proposal":"p_eb9764a7dd2f","files":[{"target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","real":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","before":"","after":"25cabde2bc2ab31b0a872e2ab515b91d65c8b389653d8d9db6d092d7c5dba839","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","steps":"3b7f2e8f4dc394375e1b37d4a34ebbfbcf38d6198c713c9b9ff43eb803d1972c"}],"time":1798190678.418735,"actor":"ana","machine":"server","approved":false,"undone_by":""}');
INSERT INTO "changes" VALUES(2,'local','ana','server','','c_9860f11be6b2','done','support','r_ac0e5170a0fc','skill:support/refunds fc1a98a539b9','support','p_c1c2e738b2bf','','','','','','{"id":"c_9860f11be6b2","form":"skill","title":"Created skill refunds","text":"---\nname: refunds\ndescription: Use for refunds.\n---\n\nCheck the order first.\n","reason":"Check the order first.","action":"create","topic":"skill:support/refunds fc1a98a539b9","hosts":[],"lesson":null,"undoes":"","replaces":"","storage":"support","skills":["refunds"],"project":"billing","origin":"agent","agent":"support","run":"r_ac0e5170a0fc","conversation":"c-42","proposal":"p_c1c2e738b2bf","files":[{"target":"db:support/refunds/SKILL.md","real":"db:support/refunds/SKILL.md","before":"","after":"f6914a36e8e28f474e55804ffca30822dcd5249d5e5758461ec205de9a3bfb52","diff":"--- /dev/null\n+++ db:support/refunds/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: refunds\n+description: Use for refunds.\n+---\n+\n+Check the order first.\n","steps":"c970acf0892f2a086de52bf9e120944addad292b376d2a6615e617eb7fa1123c"}],"time":1798190678.431012,"actor":"ana","machine":"server","approved":false,"undone_by":""}');
INSERT INTO "changes" VALUES(3,'local','ana','server','','c_1b0e59b6981b','done','support','','db:support/.memory/user-u-9.md f8ce638aff54','support','p_ecfb54716fa6','','','','','','{"id":"c_1b0e59b6981b","form":"memory","title":"Noted: Give prices in euros.","text":"Give prices in euros.","reason":"","action":"add","topic":"db:support/.memory/user-u-9.md f8ce638aff54","hosts":[],"lesson":null,"undoes":"","replaces":"","storage":"support","skills":[],"project":"","origin":"user","agent":"support","run":"","conversation":"","proposal":"p_ecfb54716fa6","files":[{"target":"db:support/.memory/user-u-9.md","real":"db:support/.memory/user-u-9.md","before":"","after":"1aaaa1b2451b3b59b4502bb844666ecc9ba9853783c2132ad78f515ca50aa280","diff":"--- /dev/null\n+++ db:support/.memory/user-u-9.md\n@@ -0,0 +1 @@\n+- Give prices in euros.\n","steps":"ac3704a732def0f075420352db8f4ef4328ebcf7aaaebc4ed7454966bc324aea"}],"time":1798190678.4385118,"actor":"ana","machine":"server","approved":false,"undone_by":""}');
INSERT INTO "changes" VALUES(4,'local','ana','server','','c_d58855383630','done','','','skill:support/refunds 61b3e94ea42e','support','p_774453c3bfbe','','','','','','{"id":"c_d58855383630","form":"skill","title":"Patched skill refunds","text":"the receipt","reason":"","action":"patch","topic":"skill:support/refunds 61b3e94ea42e","hosts":[],"lesson":null,"undoes":"","replaces":"","storage":"support","skills":["refunds"],"project":"","origin":"user","agent":"","run":"","conversation":"","proposal":"p_774453c3bfbe","files":[{"target":"db:support/refunds/SKILL.md","real":"db:support/refunds/SKILL.md","before":"f6914a36e8e28f474e55804ffca30822dcd5249d5e5758461ec205de9a3bfb52","after":"42b0112901c9c12042d7b07dfc87ff5002838c994d648ffcae154762051912c5","diff":"--- db:support/refunds/SKILL.md\n+++ db:support/refunds/SKILL.md\n@@ -3,4 +3,4 @@\n description: Use for refunds.\n ---\n \n-Check the order first.\n+Check the receipt first.\n","steps":"18411b2a62f5cbc253802782d6b54b16d2f6465d290c54545ea81ce4cb2baac3"}],"time":1798190678.4504244,"actor":"ana","machine":"server","approved":false,"undone_by":""}');
CREATE TABLE conversations (
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    key TEXT NOT NULL,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT,
    person TEXT,
    kind TEXT NOT NULL,
    updated DOUBLE PRECISION NOT NULL,
    turns BIGINT NOT NULL,
    state TEXT NOT NULL,
    context TEXT,
    PRIMARY KEY (team, key)
);
INSERT INTO "conversations" VALUES('local','ana','server','b92a0b4c7642311b2feb881948a23c49','support','c-1',NULL,'u-9','chat',1000000000000.0,2,'{"counters":{"turns":2},"last_turn":2,"mark":[2,2,"df5932baee52c70b"]}',NULL);
CREATE TABLE digests (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    source TEXT NOT NULL,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION NOT NULL,
    reading TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (team, source, host, session)
);
INSERT INTO "digests" VALUES(7,'local','ana','server','push:ana','claude','00000005-0000-4000-8000-000000000000','/home/ana/shop',1780322400.0,1780322430.0,'{}','{"session":"00000005-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780322400.0,"ended":1780322430.0,"summary":{"goal":"Look at ticket 5","success":true,"confidence":0.6,"frictions":["make deploy failed once: make: *** No rule to make target ''deploy''. Stop."],"recommendations":["Rule: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task make deploy","quote":"make: *** No rule to make target ''deploy''. Stop.","role":"tool","time":1780322410.0,"event":"d817b40b72","facts":{"cause":"unknown_task","head":"make deploy","program":"make","error":"make: *** No rule to make target ''deploy''. Stop.","friction":"make deploy: make: *** No rule to make target ''deploy''. Stop.","typed":"make deploy","change":"make deploy-staging","fix":"command","proof":"strong","chances":"run:make deploy\nrun:make deploy-staging"},"cost":[1,18,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 5","role":"user","time":1780322400.0,"event":"4589eabda8","facts":{"place":"opening","did":"make deploy-staging\tmake deploy-staging","clause":"Look at ticket 5","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:make":[1,1],"run:make deploy":[0,1],"tool:shell":[1,1],"run:make deploy-staging":[1,0]},"origin":"9ddde347d7","parent":"","person":"f2096a7387","headless":false}');
INSERT INTO "digests" VALUES(8,'local','ana','server','push:ana','claude','00000004-0000-4000-8000-000000000000','/home/ana/shop',1780318800.0,1780318830.0,'{}','{"session":"00000004-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780318800.0,"ended":1780318830.0,"summary":{"goal":"Look at ticket 4","success":true,"confidence":0.6,"frictions":["make deploy failed once: make: *** No rule to make target ''deploy''. Stop."],"recommendations":["Rule: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task make deploy","quote":"make: *** No rule to make target ''deploy''. Stop.","role":"tool","time":1780318810.0,"event":"26e3100279","facts":{"cause":"unknown_task","head":"make deploy","program":"make","error":"make: *** No rule to make target ''deploy''. Stop.","friction":"make deploy: make: *** No rule to make target ''deploy''. Stop.","typed":"make deploy","change":"make deploy-staging","fix":"command","proof":"strong","chances":"run:make deploy\nrun:make deploy-staging"},"cost":[1,18,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 4","role":"user","time":1780318800.0,"event":"534760b630","facts":{"place":"opening","did":"make deploy-staging\tmake deploy-staging","clause":"Look at ticket 4","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:make":[1,1],"run:make deploy":[0,1],"tool:shell":[1,1],"run:make deploy-staging":[1,0]},"origin":"06540257c7","parent":"","person":"f2096a7387","headless":false}');
INSERT INTO "digests" VALUES(9,'local','ana','server','push:ana','claude','00000003-0000-4000-8000-000000000000','/home/ana/shop',1780315200.0,1780315230.0,'{}','{"session":"00000003-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780315200.0,"ended":1780315230.0,"summary":{"goal":"Look at ticket 3","success":true,"confidence":0.6,"frictions":["make deploy failed once: make: *** No rule to make target ''deploy''. Stop."],"recommendations":["Rule: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task make deploy","quote":"make: *** No rule to make target ''deploy''. Stop.","role":"tool","time":1780315210.0,"event":"b7b605aa39","facts":{"cause":"unknown_task","head":"make deploy","program":"make","error":"make: *** No rule to make target ''deploy''. Stop.","friction":"make deploy: make: *** No rule to make target ''deploy''. Stop.","typed":"make deploy","change":"make deploy-staging","fix":"command","proof":"strong","chances":"run:make deploy\nrun:make deploy-staging"},"cost":[1,18,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 3","role":"user","time":1780315200.0,"event":"d6bcf3d331","facts":{"place":"opening","did":"make deploy-staging\tmake deploy-staging","clause":"Look at ticket 3","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:make":[1,1],"run:make deploy":[0,1],"tool:shell":[1,1],"run:make deploy-staging":[1,0]},"origin":"4e3857e63f","parent":"","person":"f2096a7387","headless":false}');
INSERT INTO "digests" VALUES(10,'local','ana','server','push:ana','claude','00000002-0000-4000-8000-000000000000','/home/ana/shop',1780311600.0,1780311630.0,'{}','{"session":"00000002-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780311600.0,"ended":1780311630.0,"summary":{"goal":"Look at ticket 2","success":true,"confidence":0.8,"frictions":["npm test failed once: npm error Missing script: \"test\""],"recommendations":["Rule: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task npm test","quote":"npm error Missing script: \"test\"","role":"tool","time":1780311610.0,"event":"ac0aaca36f","facts":{"cause":"unknown_task","head":"npm test","program":"npm","error":"npm error Missing script: \"test\"","friction":"npm test: npm error Missing script: \"test\"","typed":"npm test","change":"pnpm test","fix":"command","proof":"strong","chances":"run:npm test\nrun:pnpm test"},"cost":[1,13,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 2","role":"user","time":1780311600.0,"event":"97d4d4c495","facts":{"place":"opening","did":"pnpm test\tpnpm test","clause":"Look at ticket 2","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:npm":[0,1],"run:npm test":[0,1],"tool:shell":[1,1],"run:pnpm":[1,0],"run:pnpm test":[1,0]},"origin":"e29b42e826","parent":"","person":"f2096a7387","headless":false}');
INSERT INTO "digests" VALUES(11,'local','ana','server','push:ana','claude','00000001-0000-4000-8000-000000000000','/home/ana/shop',1780308000.0,1780308030.0,'{}','{"session":"00000001-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780308000.0,"ended":1780308030.0,"summary":{"goal":"Look at ticket 1","success":true,"confidence":0.8,"frictions":["npm test failed once: npm error Missing script: \"test\""],"recommendations":["Rule: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task npm test","quote":"npm error Missing script: \"test\"","role":"tool","time":1780308010.0,"event":"390bb9df2b","facts":{"cause":"unknown_task","head":"npm test","program":"npm","error":"npm error Missing script: \"test\"","friction":"npm test: npm error Missing script: \"test\"","typed":"npm test","change":"pnpm test","fix":"command","proof":"strong","chances":"run:npm test\nrun:pnpm test"},"cost":[1,13,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 1","role":"user","time":1780308000.0,"event":"e42b2e1ee2","facts":{"place":"opening","did":"pnpm test\tpnpm test","clause":"Look at ticket 1","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:npm":[0,1],"run:npm test":[0,1],"tool:shell":[1,1],"run:pnpm":[1,0],"run:pnpm test":[1,0]},"origin":"5feddff3f0","parent":"","person":"f2096a7387","headless":false}');
INSERT INTO "digests" VALUES(12,'local','ana','server','push:ana','claude','00000000-0000-4000-8000-000000000000','/home/ana/shop',1780304400.0,1780304430.0,'{}','{"session":"00000000-0000-4000-8000-000000000000","host":"claude","project":{"root":"/home/ana/shop","remote":""},"started":1780304400.0,"ended":1780304430.0,"summary":{"goal":"Look at ticket 0","success":true,"confidence":0.8,"frictions":["npm test failed once: npm error Missing script: \"test\""],"recommendations":["Rule: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”."],"models_used":["test-model"],"agents_used":[],"tools_used":["Bash"],"skills_used":[],"tool_calls":2,"tokens":{"input":3000,"output":120,"cache_read":0,"cache_write":0}},"signals":[{"detector":"failing_command","key":"unknown_task npm test","quote":"npm error Missing script: \"test\"","role":"tool","time":1780304410.0,"event":"e2d60738b9","facts":{"cause":"unknown_task","head":"npm test","program":"npm","error":"npm error Missing script: \"test\"","friction":"npm test: npm error Missing script: \"test\"","typed":"npm test","change":"pnpm test","fix":"command","proof":"strong","chances":"run:npm test\nrun:pnpm test"},"cost":[1,13,0.0]},{"detector":"remark","key":"","quote":"Look at ticket 0","role":"user","time":1780304400.0,"event":"565d990afe","facts":{"place":"opening","did":"pnpm test\tpnpm test","clause":"Look at ticket 0","terms":"look issu","mood":"request"},"cost":[0,4,0.0]}],"attempts":{"run:npm":[0,1],"run:npm test":[0,1],"tool:shell":[1,1],"run:pnpm":[1,0],"run:pnpm test":[1,0]},"origin":"88a89c03dd","parent":"","person":"f2096a7387","headless":false}');
CREATE TABLE dismissals (
    team TEXT NOT NULL,
    finding TEXT NOT NULL,
    actor TEXT NOT NULL,
    sessions BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, finding)
);
CREATE TABLE documents (
    team TEXT NOT NULL,
    target TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (team, target)
);
INSERT INTO "documents" VALUES('local','db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md',X'2D2D2D0A6E616D653A206D616B652D6465706C6F792D6661696C732D6E6F2D72756C652D746F2D6D616B652D7461726765742D6465706C6F790A6465736372697074696F6E3A2022496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E220A2D2D2D0A0A496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E0A');
INSERT INTO "documents" VALUES('local','db:support/.memory/user-u-9.md',X'2D20476976652070726963657320696E206575726F732E0A');
INSERT INTO "documents" VALUES('local','db:support/refunds/SKILL.md',X'2D2D2D0A6E616D653A20726566756E64730A6465736372697074696F6E3A2055736520666F7220726566756E64732E0A2D2D2D0A0A436865636B2074686520726563656970742066697273742E0A');
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    project TEXT,
    name TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'local',NULL,'reflection_run_started',1.7981906784069743156e+09,'{"id":"r_507c9197c15b","kind":"reflect","agent":null,"project":null,"conversation":null,"trigger":"reflection","worker_ids":[],"started_at":"2026-12-25T09:24:38Z","ended_at":null,"status":"running","declared_rationale":null,"observed_actions":[],"summary":"","affected_skills":[],"tokens":{"input":0,"output":0,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(2,'local','/home/ana/shop','proposal_waiting',1.7981906784076094627e+09,'{"id":"p_eb9764a7dd2f","form":"skill","title":"Created skill make-deploy-fails-no-rule-to-make-target-deploy","storage":"team","skills":["make-deploy-fails-no-rule-to-make-target-deploy"],"origin":"user","agent":"","run":"r_507c9197c15b","conversation":""}');
INSERT INTO "events" VALUES(3,'local','/home/ana/shop','proposal_waiting',1.79819067840780258179e+09,'{"id":"p_817fad7650c6","form":"skill","title":"Created skill npm-test-fails-npm-error-missing-script","storage":"team","skills":["npm-test-fails-npm-error-missing-script"],"origin":"user","agent":"","run":"r_507c9197c15b","conversation":""}');
INSERT INTO "events" VALUES(4,'local',NULL,'reflection_run_completed',1.79819067841234683986e+09,'{"id":"r_507c9197c15b","kind":"reflect","agent":null,"project":null,"conversation":null,"trigger":"reflection","worker_ids":[],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"success","declared_rationale":null,"observed_actions":[],"summary":"2 skills recommended from 6 pushed sessions.","affected_skills":[],"tokens":{"input":0,"output":0,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(5,'local','/home/ana/shop','change_applied',1.79819067842511081693e+09,'{"id":"c_947234f8b057","form":"skill","action":"create","title":"Created skill make-deploy-fails-no-rule-to-make-target-deploy","path":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","storage":"team","skills":["make-deploy-fails-no-rule-to-make-target-deploy"],"undoes":"","agent":"","run":"r_507c9197c15b","conversation":""}');
INSERT INTO "events" VALUES(6,'local','billing','reflection_run_started',1.79819067842623329161e+09,'{"id":"r_ac0e5170a0fc","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":null,"status":"running","declared_rationale":null,"observed_actions":[],"summary":"","affected_skills":[],"tokens":{"input":0,"output":0,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(7,'local','billing','change_applied',1.79819067843149662014e+09,'{"id":"c_9860f11be6b2","form":"skill","action":"create","title":"Created skill refunds","path":"db:support/refunds/SKILL.md","storage":"support","skills":["refunds"],"undoes":"","agent":"support","run":"r_ac0e5170a0fc","conversation":"c-42"}');
INSERT INTO "events" VALUES(8,'local','billing','reflection_run_completed',1.7981906784326605797e+09,'{"id":"r_ac0e5170a0fc","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"success","declared_rationale":"The user said: Check the order first.","observed_actions":[{"id":"c_9860f11be6b2","form":"skill","action":"create","storage":"support","status":"applied","skills":["refunds"],"path":"db:support/refunds/SKILL.md","summary":"Created skill refunds"}],"summary":"Check the order first.","affected_skills":["refunds"],"tokens":{"input":4200,"output":310,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(9,'local','billing','reflection_run_started',1.79819067843290615084e+09,'{"id":"r_c0a847614b6b","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":null,"status":"running","declared_rationale":null,"observed_actions":[],"summary":"","affected_skills":[],"tokens":{"input":0,"output":0,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(10,'local','billing','proposal_waiting',1.79819067843730211265e+09,'{"id":"p_1130bc2f2e07","form":"skill","title":"Created skill invoices","storage":"support","skills":["invoices"],"origin":"agent","agent":"support","run":"r_c0a847614b6b","conversation":"c-42"}');
INSERT INTO "events" VALUES(11,'local','billing','reflection_run_completed',1.79819067843765425683e+09,'{"id":"r_c0a847614b6b","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"no_op","declared_rationale":"The user said: Number each one.","observed_actions":[{"id":"p_1130bc2f2e07","form":"skill","action":"create","storage":"support","status":"waiting","skills":["invoices"],"path":"db:support/invoices/SKILL.md","summary":"Created skill invoices"}],"summary":"Number each one.","affected_skills":[],"tokens":{"input":4200,"output":310,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "events" VALUES(12,'local',NULL,'change_applied',1.79819067843872714045e+09,'{"id":"c_1b0e59b6981b","form":"memory","action":"add","title":"Noted: Give prices in euros.","path":"db:support/.memory/user-u-9.md","storage":"support","skills":[],"undoes":"","agent":"support","run":"","conversation":""}');
INSERT INTO "events" VALUES(13,'local',NULL,'change_applied',1.79819067845104789728e+09,'{"id":"c_d58855383630","form":"skill","action":"patch","title":"Patched skill refunds","path":"db:support/refunds/SKILL.md","storage":"support","skills":["refunds"],"undoes":"","agent":"","run":"","conversation":""}');
CREATE TABLE findings (
    team TEXT NOT NULL,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, id)
);
INSERT INTO "findings" VALUES('local','f_34bfdf06a3','{"id":"f_34bfdf06a3","kind":"failing_command","title":"`make deploy` fails: *** No rule to make target ''deploy''. Stop.","signature":"make deploy: make: *** No rule to make target ''deploy''. Stop.","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"evidence":[{"session":"00000003-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T12:00:10Z"},{"session":"00000005-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T14:00:10Z"},{"session":"00000004-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T13:00:10Z"}],"proposal":{"id":"p_eb9764a7dd2f","form":"skill","target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","text":"---\nname: make-deploy-fails-no-rule-to-make-target-deploy\ndescription: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n---\n\nIn `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","edits":[{"target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n"}],"hosts":[]},"state":"open","change":"","chances":3,"project_keys":["/home/ana/shop"],"lost":{"calls":3,"tokens":54,"minutes":0.0},"hosts":["claude"],"aliases":[],"goes_with":"","needs":"","covered_by":""}');
INSERT INTO "findings" VALUES('local','f_de6a7c1875','{"id":"f_de6a7c1875","kind":"failing_command","title":"`npm test` fails: npm error Missing script","signature":"npm test: npm error Missing script: \"test\"","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"evidence":[{"session":"00000000-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T09:00:10Z"},{"session":"00000002-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T11:00:10Z"},{"session":"00000001-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T10:00:10Z"}],"proposal":{"id":"p_817fad7650c6","form":"skill","target":"db:team/npm-test-fails-npm-error-missing-script/SKILL.md","text":"---\nname: npm-test-fails-npm-error-missing-script\ndescription: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n---\n\nIn `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","diff":"--- /dev/null\n+++ db:team/npm-test-fails-npm-error-missing-script/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: npm-test-fails-npm-error-missing-script\n+description: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n+---\n+\n+In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","edits":[{"target":"db:team/npm-test-fails-npm-error-missing-script/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/npm-test-fails-npm-error-missing-script/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: npm-test-fails-npm-error-missing-script\n+description: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n+---\n+\n+In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n"}],"hosts":[]},"state":"open","change":"","chances":3,"project_keys":["/home/ana/shop"],"lost":{"calls":3,"tokens":39,"minutes":0.0},"hosts":["claude"],"aliases":[],"goes_with":"","needs":"","covered_by":""}');
CREATE TABLE hook_events (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, id)
);
CREATE TABLE hook_projects (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    root TEXT NOT NULL,
    project TEXT NOT NULL,
    seen DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, machine, root)
);
CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    queue TEXT NOT NULL,
    owner TEXT NOT NULL,
    serial_key TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    not_before DOUBLE PRECISION NOT NULL,
    job TEXT NOT NULL
);
CREATE TABLE latest_reports (
    team TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
INSERT INTO "latest_reports" VALUES('local','{"run":"r_507c9197c15b","analyzed":6,"found":6,"skipped":[],"repos":[{"project":"/home/ana/shop","sessions":6}],"findings":[{"id":"f_34bfdf06a3","kind":"failing_command","title":"`make deploy` fails: *** No rule to make target ''deploy''. Stop.","signature":"make deploy: make: *** No rule to make target ''deploy''. Stop.","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"evidence":[{"session":"00000003-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T12:00:10Z"},{"session":"00000005-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T14:00:10Z"},{"session":"00000004-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T13:00:10Z"}],"proposal":{"id":"p_eb9764a7dd2f","form":"skill","target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","text":"---\nname: make-deploy-fails-no-rule-to-make-target-deploy\ndescription: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n---\n\nIn `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","edits":[{"target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n"}],"hosts":[]},"state":"open","change":"","chances":3,"project_keys":["/home/ana/shop"],"lost":{"calls":3,"tokens":54,"minutes":0.0},"hosts":["claude"],"aliases":[],"goes_with":"","needs":"","covered_by":""},{"id":"f_de6a7c1875","kind":"failing_command","title":"`npm test` fails: npm error Missing script","signature":"npm test: npm error Missing script: \"test\"","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"evidence":[{"session":"00000000-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T09:00:10Z"},{"session":"00000002-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T11:00:10Z"},{"session":"00000001-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T10:00:10Z"}],"proposal":{"id":"p_817fad7650c6","form":"skill","target":"db:team/npm-test-fails-npm-error-missing-script/SKILL.md","text":"---\nname: npm-test-fails-npm-error-missing-script\ndescription: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n---\n\nIn `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","diff":"--- /dev/null\n+++ db:team/npm-test-fails-npm-error-missing-script/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: npm-test-fails-npm-error-missing-script\n+description: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n+---\n+\n+In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","edits":[{"target":"db:team/npm-test-fails-npm-error-missing-script/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/npm-test-fails-npm-error-missing-script/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: npm-test-fails-npm-error-missing-script\n+description: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n+---\n+\n+In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n"}],"hosts":[]},"state":"open","change":"","chances":3,"project_keys":["/home/ana/shop"],"lost":{"calls":3,"tokens":39,"minutes":0.0},"hosts":["claude"],"aliases":[],"goes_with":"","needs":"","covered_by":""}],"focus":[],"dismissed":0,"backtest":"","notes":[],"notices":[]}');
CREATE TABLE memos (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    inputs TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, name)
);
INSERT INTO "memos" VALUES('local','findings team','d83337fedbe52d2aa240d1ecdae19deeb6efd5af27901589e61f44e719fd81d3','[{"id":"f_34bfdf06a3","kind":"failing_command","title":"`make deploy` fails: *** No rule to make target ''deploy''. Stop.","signature":"make deploy: make: *** No rule to make target ''deploy''. Stop.","key":"1:deba5c186cf221984330","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"chances":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"hosts":["claude"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"cost":[3,54,0.0],"evidence":[{"session":"00000003-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T12:00:10Z"},{"session":"00000005-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T14:00:10Z"},{"session":"00000004-0000-4000-8000-000000000000","role":"tool","quote":"make: *** No rule to make target ''deploy''. Stop.","timestamp":"2026-06-01T13:00:10Z"}],"matcher":{"keys":["unknown_task make deploy"],"terms":[],"chances":["run:make deploy","run:make deploy-staging"]},"draft":{"form":"rule","text":"Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.","name":"","description":"","personal":false,"agent":"","corrections":[],"extends":""},"aliases":[],"goes_with":"","needs":"","covered_by":""},{"id":"f_de6a7c1875","kind":"failing_command","title":"`npm test` fails: npm error Missing script","signature":"npm test: npm error Missing script: \"test\"","key":"1:5107cf2016508b2f5f82","verdict":"recommend","reason":"One line ends it, and the sessions show what works.","sessions":3,"chances":3,"occurrences":3,"scope":"project","projects":["/home/ana/shop"],"hosts":["claude"],"confidence":0.77,"impact":"low","scores":{"frequency":0.39,"cost":0.0,"risk":0.1,"stability":1.0,"coverage":0.0},"cost":[3,39,0.0],"evidence":[{"session":"00000000-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T09:00:10Z"},{"session":"00000002-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T11:00:10Z"},{"session":"00000001-0000-4000-8000-000000000000","role":"tool","quote":"npm error Missing script: \"test\"","timestamp":"2026-06-01T10:00:10Z"}],"matcher":{"keys":["unknown_task npm test"],"terms":[],"chances":["run:npm test","run:pnpm test"]},"draft":{"form":"rule","text":"Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.","name":"","description":"","personal":false,"agent":"","corrections":[],"extends":""},"aliases":[],"goes_with":"","needs":"","covered_by":""}]');
CREATE TABLE migrations (name TEXT PRIMARY KEY);
INSERT INTO "migrations" VALUES('001_runs');
INSERT INTO "migrations" VALUES('002_digests');
INSERT INTO "migrations" VALUES('003_assets');
INSERT INTO "migrations" VALUES('004_findings');
INSERT INTO "migrations" VALUES('005_review');
INSERT INTO "migrations" VALUES('006_hooks');
INSERT INTO "migrations" VALUES('007_trials');
INSERT INTO "migrations" VALUES('008_memos');
INSERT INTO "migrations" VALUES('009_answers');
INSERT INTO "migrations" VALUES('010_tokens');
INSERT INTO "migrations" VALUES('011_storages_by_agent');
CREATE TABLE proposal_findings (
    team TEXT NOT NULL,
    finding TEXT NOT NULL,
    proposal TEXT NOT NULL,
    PRIMARY KEY (team, finding, proposal)
);
INSERT INTO "proposal_findings" VALUES('local','f_34bfdf06a3','p_eb9764a7dd2f');
INSERT INTO "proposal_findings" VALUES('local','f_de6a7c1875','p_817fad7650c6');
CREATE TABLE proposals (
    team TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    origin TEXT NOT NULL,
    agent TEXT NOT NULL,
    run TEXT NOT NULL,
    topic TEXT NOT NULL,
    place TEXT NOT NULL,
    root TEXT NOT NULL,
    folder TEXT NOT NULL,
    position BIGINT NOT NULL,
    write_key TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, id)
);
INSERT INTO "proposals" VALUES('local','p_eb9764a7dd2f','applied','user','','r_507c9197c15b','team f_34bfdf06a3 ','','','',0,'',1.7981906784073207378e+09,'{"id":"p_eb9764a7dd2f","form":"skill","title":"Created skill make-deploy-fails-no-rule-to-make-target-deploy","text":"---\nname: make-deploy-fails-no-rule-to-make-target-deploy\ndescription: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n---\n\nIn `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","reason":"`make deploy` fails: *** No rule to make target ''deploy''. Stop.","action":"create","topic":"team f_34bfdf06a3 ","hosts":[],"lesson":{"finding":"f_34bfdf06a3","key":"1:deba5c186cf221984330","wording":"Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.","scope":"project","projects":["/home/ana/shop"],"hosts":["claude"],"matcher":{"keys":["unknown_task make deploy"],"terms":[],"chances":["run:make deploy","run:make deploy-staging"]}},"undoes":"","replaces":"","storage":"team","skills":["make-deploy-fails-no-rule-to-make-target-deploy"],"project":"/home/ana/shop","origin":"user","agent":"","run":"r_507c9197c15b","conversation":"","edits":[{"target":"db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/make-deploy-fails-no-rule-to-make-target-deploy/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: make-deploy-fails-no-rule-to-make-target-deploy\n+description: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n+---\n+\n+In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n","steps":[{"type":"Write","text":"---\nname: make-deploy-fails-no-rule-to-make-target-deploy\ndescription: \"In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\"\n---\n\nIn `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.\n"}],"bounds":{}}],"findings":["f_34bfdf06a3"],"state":"waiting","created":1798190678.4073207}');
INSERT INTO "proposals" VALUES('local','p_817fad7650c6','waiting','user','','r_507c9197c15b','team f_de6a7c1875 ','','','',0,'',1.79819067840765380861e+09,'{"id":"p_817fad7650c6","form":"skill","title":"Created skill npm-test-fails-npm-error-missing-script","text":"---\nname: npm-test-fails-npm-error-missing-script\ndescription: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n---\n\nIn `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","reason":"`npm test` fails: npm error Missing script","action":"create","topic":"team f_de6a7c1875 ","hosts":[],"lesson":{"finding":"f_de6a7c1875","key":"1:5107cf2016508b2f5f82","wording":"Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.","scope":"project","projects":["/home/ana/shop"],"hosts":["claude"],"matcher":{"keys":["unknown_task npm test"],"terms":[],"chances":["run:npm test","run:pnpm test"]}},"undoes":"","replaces":"","storage":"team","skills":["npm-test-fails-npm-error-missing-script"],"project":"/home/ana/shop","origin":"user","agent":"","run":"r_507c9197c15b","conversation":"","edits":[{"target":"db:team/npm-test-fails-npm-error-missing-script/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:team/npm-test-fails-npm-error-missing-script/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: npm-test-fails-npm-error-missing-script\n+description: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n+---\n+\n+In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n","steps":[{"type":"Write","text":"---\nname: npm-test-fails-npm-error-missing-script\ndescription: \"In `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\"\n---\n\nIn `shop`: Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”.\n"}],"bounds":{}}],"findings":["f_de6a7c1875"],"state":"waiting","created":1798190678.4076538}');
INSERT INTO "proposals" VALUES('local','p_1130bc2f2e07','waiting','agent','support','r_c0a847614b6b','skill:support/invoices fc1a98a539b9','','','',0,'',1.79819067843694567684e+09,'{"id":"p_1130bc2f2e07","form":"skill","title":"Created skill invoices","text":"---\nname: invoices\ndescription: Use for invoices.\n---\n\nNumber each one.\n","reason":"Number each one.","action":"create","topic":"skill:support/invoices fc1a98a539b9","hosts":[],"lesson":null,"undoes":"","replaces":"","storage":"support","skills":["invoices"],"project":"billing","origin":"agent","agent":"support","run":"r_c0a847614b6b","conversation":"c-42","edits":[{"target":"db:support/invoices/SKILL.md","base_hash":"","diff":"--- /dev/null\n+++ db:support/invoices/SKILL.md\n@@ -0,0 +1,6 @@\n+---\n+name: invoices\n+description: Use for invoices.\n+---\n+\n+Number each one.\n","steps":[{"type":"Write","text":"---\nname: invoices\ndescription: Use for invoices.\n---\n\nNumber each one.\n"}],"bounds":{}}],"findings":[],"state":"waiting","created":1798190678.4369457}');
CREATE TABLE review_progress (
    team TEXT NOT NULL,
    run TEXT NOT NULL,
    progress TEXT NOT NULL,
    PRIMARY KEY (team, run)
);
CREATE TABLE runs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    agent TEXT,
    project TEXT,
    conversation TEXT,
    status TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    tokens BIGINT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1,'local','ana','server','r_507c9197c15b','reflect',NULL,NULL,NULL,'success',1.79819067840671443937e+09,0,'{"id":"r_507c9197c15b","kind":"reflect","agent":null,"project":null,"conversation":null,"trigger":"reflection","worker_ids":[],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"success","declared_rationale":null,"observed_actions":[],"summary":"2 skills recommended from 6 pushed sessions.","affected_skills":[],"tokens":{"input":0,"output":0,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "runs" VALUES(2,'local','ana','server','r_ac0e5170a0fc','review','support','billing','c-42','success',1.79819067842608618741e+09,4510,'{"id":"r_ac0e5170a0fc","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"success","declared_rationale":"The user said: Check the order first.","observed_actions":[{"id":"c_9860f11be6b2","form":"skill","action":"create","storage":"support","status":"applied","skills":["refunds"],"path":"db:support/refunds/SKILL.md","summary":"Created skill refunds"}],"summary":"Check the order first.","affected_skills":["refunds"],"tokens":{"input":4200,"output":310,"cache_read":0,"cache_write":0},"details":{}}');
INSERT INTO "runs" VALUES(3,'local','ana','server','r_c0a847614b6b','review','support','billing','c-42','no_op',1.79819067843280267719e+09,4510,'{"id":"r_c0a847614b6b","kind":"review","agent":"support","project":"billing","conversation":"c-42","trigger":"worker_success","worker_ids":["w-7"],"started_at":"2026-12-25T09:24:38Z","ended_at":"2026-12-25T09:24:38Z","status":"no_op","declared_rationale":"The user said: Number each one.","observed_actions":[{"id":"p_1130bc2f2e07","form":"skill","action":"create","storage":"support","status":"waiting","skills":["invoices"],"path":"db:support/invoices/SKILL.md","summary":"Created skill invoices"}],"summary":"Number each one.","affected_skills":[],"tokens":{"input":4200,"output":310,"cache_read":0,"cache_write":0},"details":{}}');
CREATE TABLE schedule (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    claimed DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, name)
);
INSERT INTO "schedule" VALUES('local','upkeep/support',1.79819067845485639576e+09);
CREATE TABLE skill_terms (
    team TEXT NOT NULL,
    term TEXT NOT NULL,
    storage TEXT NOT NULL,
    name TEXT NOT NULL,
    weight DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, storage, name, term)
);
INSERT INTO "skill_terms" VALUES('local','mak','team','make-deploy-fails-no-rule-to-make-target-deploy',6.75);
INSERT INTO "skill_terms" VALUES('local','deplo','team','make-deploy-fails-no-rule-to-make-target-deploy',6.75);
INSERT INTO "skill_terms" VALUES('local','shop','team','make-deploy-fails-no-rule-to-make-target-deploy',2.5);
INSERT INTO "skill_terms" VALUES('local','stag','team','make-deploy-fails-no-rule-to-make-target-deploy',2.5);
INSERT INTO "skill_terms" VALUES('local','not','team','make-deploy-fails-no-rule-to-make-target-deploy',2.5);
INSERT INTO "skill_terms" VALUES('local','which','team','make-deploy-fails-no-rule-to-make-target-deploy',2.5);
INSERT INTO "skill_terms" VALUES('local','fail','team','make-deploy-fails-no-rule-to-make-target-deploy',6.5);
INSERT INTO "skill_terms" VALUES('local','no','team','make-deploy-fails-no-rule-to-make-target-deploy',6.5);
INSERT INTO "skill_terms" VALUES('local','rul','team','make-deploy-fails-no-rule-to-make-target-deploy',6.5);
INSERT INTO "skill_terms" VALUES('local','target','team','make-deploy-fails-no-rule-to-make-target-deploy',6.5);
INSERT INTO "skill_terms" VALUES('local','stop','team','make-deploy-fails-no-rule-to-make-target-deploy',2.5);
INSERT INTO "skill_terms" VALUES('local','check','support','refunds',0.5);
INSERT INTO "skill_terms" VALUES('local','receipt','support','refunds',0.5);
INSERT INTO "skill_terms" VALUES('local','first','support','refunds',0.5);
INSERT INTO "skill_terms" VALUES('local','refund','support','refunds',6.0);
CREATE TABLE skill_uses (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (team, name, session)
);
CREATE TABLE skill_views (
    team TEXT NOT NULL,
    reader TEXT NOT NULL,
    target TEXT NOT NULL,
    hash TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, reader, target)
);
INSERT INTO "skill_views" VALUES('local','support/r_ac0e5170a0fc','db:support/refunds/SKILL.md','f6914a36e8e28f474e55804ffca30822dcd5249d5e5758461ec205de9a3bfb52',1.79819067843153834341e+09);
CREATE TABLE skills (
    team TEXT NOT NULL,
    storage TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    creator TEXT NOT NULL,
    agent TEXT NOT NULL,
    conversation TEXT NOT NULL,
    adopted BIGINT NOT NULL,
    state TEXT NOT NULL,
    pinned BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    patches BIGINT NOT NULL,
    first_seen DOUBLE PRECISION NOT NULL,
    last_read DOUBLE PRECISION NOT NULL,
    touched DOUBLE PRECISION NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (team, storage, name)
);
INSERT INTO "skills" VALUES('local','team','make-deploy-fails-no-rule-to-make-target-deploy','In `shop`: Use `make deploy-staging`, not `make deploy`, which fails with “*** No rule to make target ''deploy''. Stop”.','user','','',0,'active',0,0,0,1.79819067841873502728e+09,0.0,1.79819067841873502728e+09,'25cabde2bc2ab31b0a872e2ab515b91d65c8b389653d8d9db6d092d7c5dba839');
INSERT INTO "skills" VALUES('local','support','refunds','Use for refunds.','agent','support','c-42',0,'active',0,0,1,1.7981906784310119152e+09,0.0,1.7981906784504244328e+09,'42b0112901c9c12042d7b07dfc87ff5002838c994d648ffcae154762051912c5');
CREATE TABLE snapshots (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    storage TEXT NOT NULL,
    reason TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    skills BIGINT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "snapshots" VALUES(1,'local','s_7d78109a46e6','support','by hand',1.79819067843948650364e+09,1,'{"refunds":{"state":"active","files":{"SKILL.md":["f6914a36e8e28f474e55804ffca30822dcd5249d5e5758461ec205de9a3bfb52",null]}}}');
CREATE TABLE storages (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    folder TEXT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    place TEXT NOT NULL,
    curated DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, name)
);
INSERT INTO "storages" VALUES('local','team','database','','','','',1.79819067835973739628e+09);
INSERT INTO "storages" VALUES('local','support','database','','','support','',1.79819067842586517332e+09);
CREATE TABLE tokens (
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    hash TEXT PRIMARY KEY,
    revoked BIGINT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "tokens" VALUES('local','t_9bc0eab2947d','cb5f5264a35193f5bfa129b15a39d4ba45b9b816f9f607812f7ab6f57e87868c',0,'{"id":"t_9bc0eab2947d","name":"ana","team":"local","role":"write","storages":["support"],"projects":null,"created_at":"2026-12-25T09:24:38Z","created_by":"ana","revoked_at":null,"revoked_by":null}');
CREATE TABLE trial_sessions (
    team TEXT NOT NULL,
    trial TEXT NOT NULL,
    session TEXT NOT NULL,
    given BIGINT NOT NULL,
    PRIMARY KEY (team, trial, session)
);
CREATE TABLE trials (
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL,
    finding TEXT NOT NULL,
    proposal TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION,
    lost BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (team, id)
);
CREATE TABLE turns (
    team TEXT NOT NULL,
    conversation TEXT NOT NULL,
    number BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (team, conversation, number)
);
INSERT INTO "turns" VALUES('local','b92a0b4c7642311b2feb881948a23c49',1,1.79819067846124601363e+09,'[{"type":"Message","role":"user","text":"Question number 1?","time":1798190678.4608343},{"type":"Message","role":"assistant","text":"Done.","time":1798190678.4608343}]');
INSERT INTO "turns" VALUES('local','b92a0b4c7642311b2feb881948a23c49',2,1.79819067846189641944e+09,'[{"type":"Message","role":"user","text":"Question number 2?","time":1798190678.4618115},{"type":"Message","role":"assistant","text":"Done.","time":1798190678.4618115}]');
CREATE TABLE versions (
    team TEXT NOT NULL,
    hash TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (team, hash)
);
INSERT INTO "versions" VALUES('local','25cabde2bc2ab31b0a872e2ab515b91d65c8b389653d8d9db6d092d7c5dba839',X'2D2D2D0A6E616D653A206D616B652D6465706C6F792D6661696C732D6E6F2D72756C652D746F2D6D616B652D7461726765742D6465706C6F790A6465736372697074696F6E3A2022496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E220A2D2D2D0A0A496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E0A');
INSERT INTO "versions" VALUES('local','3b7f2e8f4dc394375e1b37d4a34ebbfbcf38d6198c713c9b9ff43eb803d1972c',X'5B7B2274797065223A225772697465222C2274657874223A222D2D2D5C6E6E616D653A206D616B652D6465706C6F792D6661696C732D6E6F2D72756C652D746F2D6D616B652D7461726765742D6465706C6F795C6E6465736372697074696F6E3A205C22496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E5C225C6E2D2D2D5C6E5C6E496E206073686F70603A2055736520606D616B65206465706C6F792D73746167696E67602C206E6F7420606D616B65206465706C6F79602C207768696368206661696C73207769746820E2809C2A2A2A204E6F2072756C6520746F206D616B652074617267657420276465706C6F79272E2053746F70E2809D2E5C6E227D5D');
INSERT INTO "versions" VALUES('local','f6914a36e8e28f474e55804ffca30822dcd5249d5e5758461ec205de9a3bfb52',X'2D2D2D0A6E616D653A20726566756E64730A6465736372697074696F6E3A2055736520666F7220726566756E64732E0A2D2D2D0A0A436865636B20746865206F726465722066697273742E0A');
INSERT INTO "versions" VALUES('local','c970acf0892f2a086de52bf9e120944addad292b376d2a6615e617eb7fa1123c',X'5B7B2274797065223A225772697465222C2274657874223A222D2D2D5C6E6E616D653A20726566756E64735C6E6465736372697074696F6E3A2055736520666F7220726566756E64732E5C6E2D2D2D5C6E5C6E436865636B20746865206F726465722066697273742E5C6E227D5D');
INSERT INTO "versions" VALUES('local','1aaaa1b2451b3b59b4502bb844666ecc9ba9853783c2132ad78f515ca50aa280',X'2D20476976652070726963657320696E206575726F732E0A');
INSERT INTO "versions" VALUES('local','ac3704a732def0f075420352db8f4ef4328ebcf7aaaebc4ed7454966bc324aea',X'5B7B2274797065223A22417070656E64222C2274657874223A222D20476976652070726963657320696E206575726F732E227D5D');
INSERT INTO "versions" VALUES('local','42b0112901c9c12042d7b07dfc87ff5002838c994d648ffcae154762051912c5',X'2D2D2D0A6E616D653A20726566756E64730A6465736372697074696F6E3A2055736520666F7220726566756E64732E0A2D2D2D0A0A436865636B2074686520726563656970742066697273742E0A');
INSERT INTO "versions" VALUES('local','18411b2a62f5cbc253802782d6b54b16d2f6465d290c54545ea81ce4cb2baac3',X'5B7B2274797065223A225265706C616365222C226F6C64223A22746865206F72646572222C226E6577223A227468652072656365697074227D5D');
CREATE INDEX runs_by_team ON runs (team, seq);
CREATE INDEX runs_by_agent ON runs (team, agent, seq);
CREATE INDEX runs_by_project ON runs (team, project, seq);
CREATE INDEX runs_by_conversation ON runs (team, conversation, seq);
CREATE INDEX runs_by_kind ON runs (team, kind, seq);
CREATE INDEX runs_by_status ON runs (team, status, seq);
CREATE INDEX runs_by_start ON runs (team, started);
CREATE INDEX events_by_team ON events (team, seq);
CREATE INDEX digests_by_session ON digests (team, session);
CREATE INDEX digests_by_project ON digests (team, project, started);
CREATE INDEX proposals_by_state ON proposals (team, state, created);
CREATE INDEX proposals_by_run ON proposals (team, run);
CREATE INDEX proposals_by_topic ON proposals (team, topic);
CREATE INDEX proposals_by_key ON proposals (team, write_key);
CREATE INDEX changes_by_team ON changes (team, seq);
CREATE INDEX changes_by_state ON changes (state, place);
CREATE INDEX changes_by_run ON changes (team, run, seq);
CREATE INDEX changes_by_topic ON changes (team, topic, seq);
CREATE INDEX changes_by_finding ON changes (team, finding);
CREATE INDEX changes_by_replaced ON changes (team, replaces);
CREATE INDEX changes_by_key ON changes (team, write_key);
CREATE INDEX skills_by_name ON skills (team, name, storage);
CREATE INDEX skill_terms_by_term ON skill_terms (team, term, storage, name, weight);
CREATE INDEX conversations_by_age ON conversations (team, updated);
CREATE INDEX jobs_by_owner ON jobs (owner, seq);
CREATE INDEX jobs_by_key ON jobs (team, serial_key, seq);
CREATE INDEX hook_events_by_host ON hook_events (team, machine, host, time);
CREATE INDEX storages_by_agent ON storages (team, agent, project);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('digests',12);
INSERT INTO "sqlite_sequence" VALUES('runs',3);
INSERT INTO "sqlite_sequence" VALUES('events',13);
INSERT INTO "sqlite_sequence" VALUES('changes',4);
INSERT INTO "sqlite_sequence" VALUES('snapshots',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
COMMIT;
