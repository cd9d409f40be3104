SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.memoryforge_clocks (
    namespace text NOT NULL,
    branch text NOT NULL,
    shard bigint NOT NULL,
    line bigint NOT NULL,
    epoch bigint NOT NULL,
    ancestors text NOT NULL,
    frozen boolean NOT NULL,
    tick bigint NOT NULL,
    horizon bigint NOT NULL,
    stamps text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.memoryforge_commits (
    writer text NOT NULL,
    token text NOT NULL,
    used_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_embedders (
    generation bigint NOT NULL,
    name text NOT NULL,
    dimensions bigint NOT NULL,
    active boolean NOT NULL
);
CREATE TABLE public.memoryforge_events (
    namespace text NOT NULL,
    id text NOT NULL,
    line bigint NOT NULL,
    died bigint NOT NULL,
    born bigint NOT NULL,
    deleted boolean NOT NULL,
    shadowed boolean NOT NULL,
    shard bigint NOT NULL,
    tick bigint NOT NULL,
    status text,
    tool text,
    run text,
    lesson_id text,
    "position" bigint,
    details text,
    risk double precision,
    created_at timestamp with time zone
);
CREATE TABLE public.memoryforge_ledger (
    target text NOT NULL,
    namespace text NOT NULL,
    id text NOT NULL,
    part bigint NOT NULL,
    kind text NOT NULL,
    record_id text NOT NULL,
    hash text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_ledger_batches (
    target text NOT NULL,
    namespace text NOT NULL,
    token text NOT NULL,
    texts text NOT NULL,
    sent_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_ledger_scopes (
    target text NOT NULL,
    namespace text NOT NULL,
    doubted_at timestamp with time zone
);
CREATE TABLE public.memoryforge_links (
    namespace text NOT NULL,
    id text NOT NULL,
    line bigint NOT NULL,
    died bigint NOT NULL,
    born bigint NOT NULL,
    deleted boolean NOT NULL,
    shadowed boolean NOT NULL,
    shard bigint NOT NULL,
    tick bigint NOT NULL,
    source text,
    target text,
    relation text
);
CREATE TABLE public.memoryforge_locks (
    name text NOT NULL,
    taken_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_memories (
    namespace text NOT NULL,
    id text NOT NULL,
    line bigint NOT NULL,
    died bigint NOT NULL,
    born bigint NOT NULL,
    deleted boolean NOT NULL,
    shadowed boolean NOT NULL,
    shard bigint NOT NULL,
    tick bigint NOT NULL,
    kind text,
    content text,
    metadata text,
    filterable jsonb,
    details text,
    digest text,
    terms text,
    confidence double precision,
    created_at timestamp with time zone,
    expires_at timestamp with time zone,
    keywords tsvector GENERATED ALWAYS AS (to_tsvector('simple'::regconfig, terms)) STORED,
    pinned boolean,
    valid_until timestamp with time zone,
    fact_id text,
    first_created_at timestamp with time zone
);
CREATE TABLE public.memoryforge_migrations (
    version bigint NOT NULL,
    applied_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_names (
    namespace text NOT NULL,
    name text NOT NULL,
    number bigint NOT NULL,
    frozen boolean NOT NULL,
    parent text NOT NULL,
    token text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.memoryforge_origins (
    namespace text NOT NULL,
    epoch bigint NOT NULL,
    line bigint NOT NULL,
    source_line bigint NOT NULL,
    source_epoch bigint NOT NULL
);
CREATE TABLE public.memoryforge_replicas (
    namespace text NOT NULL,
    source text NOT NULL,
    source_clock bigint NOT NULL,
    mark bigint NOT NULL,
    ticks bigint NOT NULL,
    complete boolean NOT NULL
);
CREATE TABLE public.memoryforge_segments (
    namespace text NOT NULL,
    reach bigint NOT NULL,
    source text NOT NULL,
    ticks text NOT NULL,
    ids text NOT NULL,
    kinds text NOT NULL,
    expiries bytea NOT NULL,
    steps bytea NOT NULL,
    codes bytea NOT NULL
);
CREATE TABLE public.memoryforge_task_vectors (
    namespace text NOT NULL,
    embedder text NOT NULL,
    digest text NOT NULL,
    embedding bytea NOT NULL
);
CREATE TABLE public.memoryforge_vectors_1 (
    namespace text NOT NULL,
    id text NOT NULL,
    digest text NOT NULL,
    embedding public.vector(32) NOT NULL
);
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 2, 0, 5, '', false, 8, 0, 'Cb3J2Tv6cSLmhzCfkguldWRl4My7UIz-');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 2, 5, 5, '0:2', false, 1, 0, 'MLxz_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 0, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 1, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 2, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 3, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 4, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 5, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 6, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 7, -2, 2, '0:0', true, 0, 0, 'IcOn');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 0, 0, 5, '', false, 6, 0, 'Cb3J2Tv6cSLmhzCfkguluT0j');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 1, 0, 5, '', false, 9, 0, 'Cb3J2Tv6cSLmhzCfkgulpSVyKjNE75O24My7');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 3, 0, 5, '', false, 7, 0, 'Cb3J2Tv6cSLmhzCfkgul3EK9vrL4');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 4, 0, 5, '', false, 8, 0, 'Cb3J2Tv6cSLmhzCfkgul3EK9vrL44My7');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 5, 0, 5, '', false, 7, 0, 'Cb3J2Tv6cSLmhzCfkgulih_13EK9');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 6, 0, 5, '', false, 6, 0, 'Cb3J2Tv6cSLmhzCfkguluT0j');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 7, 0, 5, '', false, 8, 0, 'Cb3J2Tv6cSLmhzCfkgulpSVyFMceuaVy');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 0, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 1, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 3, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 4, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 5, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 6, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 7, 5, 5, '0:2', false, 0, 0, '_oSv');
INSERT INTO public.memoryforge_clocks VALUES ('other', 'main', 2, 0, 0, '', false, 1, 0, 'v_OC');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 6, 0, 0, '', false, 2, 0, 'mKHXDZBW');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 4, 0, 0, '', false, 2, 0, '9jPMDZBW');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 2, 0, 0, '', false, 4, 0, 'DxrPW6Ve9jPMDZBW');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 0, 0, 0, '', false, 4, 0, '7N36DxrPDZBWsg98');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 1, 0, 0, '', false, 8, 0, '7N36DxrP2bOG8sOHDZBWGy3ksg981qpg');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 3, 0, 0, '', false, 7, 0, '7N36D87EIm3MDZBW6jnyc9ZToxqR');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 5, 0, 0, '', false, 3, 0, '7N36smyjDZBW');
INSERT INTO public.memoryforge_clocks VALUES ('talk', 'main', 7, 0, 0, '', false, 5, 0, '7N36fSfPxNkMDZBWsg98');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 5, 0, 0, '', false, 6, 6, 'PVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 4, 0, 0, '', false, 13, 12, '8bYIPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 6, 0, 0, '', false, 10, 9, 'nuisPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 0, 0, 0, '', false, 9, 8, '6-InPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 3, 0, 0, '', false, 5, 4, 'LSvkPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 7, 0, 0, '', false, 12, 10, 'LSvkbDQoPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 1, 0, 0, '', false, 6, 5, 'VX0xPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 2, 0, 0, '', false, 9, 8, 'VX0xPVgX');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 0, 0, 0, '', false, 3, 0, 'UdfSDNTnwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 1, 0, 0, '', false, 4, 0, 'UdfSDNTnV1siwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 2, 0, 0, '', false, 4, 0, 'UdfSDNTncZ-BwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 3, 0, 0, '', false, 4, 0, 'UdfSDNTn4j8ewyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 4, 0, 0, '', false, 6, 0, 'UdfSDNTnDpsKMJQRlq7pwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 5, 0, 0, '', false, 4, 0, 'UdfSDNTnyjBbwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 6, 0, 0, '', false, 4, 0, 'UdfSDNTn9z5QwyBG');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 7, 0, 0, '', false, 4, 0, 'UdfSDNTnGd3_wyBG');
INSERT INTO public.memoryforge_commits VALUES ('042fd1fce22e953da8ad9931ab5fb1be', '9f64c6a6bc44ddb0', '2026-12-31 00:46:50.805829+00');
INSERT INTO public.memoryforge_embedders VALUES (1, 'WordEmbeddings', 32, true);
INSERT INTO public.memoryforge_events VALUES ('default', 'd9df85dbd0c8a92f197b4d1521f30fd1', 0, 4611686018427387904, 0, false, false, 3, 2, 'failed', 'orders', '1', 'lesson-12eca678a5a05159', 1798678010215883, '{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"invalid date","keyed":true,"untried_terms":{"05/01/2026":"new"},"untried_values":{"since":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"since":"2026-01-05"},"drop":[]},"fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","fixed_call":"16cd9e70b9b9ea03e782011948cb8e56"}', 0, '2026-12-31 00:46:50.204639+00');
INSERT INTO public.memoryforge_events VALUES ('default', 'd6f2610cbc10a7e35a97f88151f604d7', 0, 4611686018427387904, 0, false, false, 5, 1, 'worked', 'orders', '1', NULL, 1798678010221760, '{"call":"16cd9e70b9b9ea03e782011948cb8e56","args":{"since":"2026-01-05"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"3 orders","keyed":true,"untried_terms":{"2026-01-05":"new"},"untried_values":{"since":"new"},"situations":["last|lesson-12eca678a5a05159","last|lesson-12eca678a5a05159|"]}', 0, '2026-12-31 00:46:50.220874+00');
INSERT INTO public.memoryforge_events VALUES ('default', '8f9cdbce6b144f6a94a8eb52339f3d77', 0, 4611686018427387904, 0, false, false, 2, 3, 'held', 'delete', '2', 'lesson-3262ede8b14938d0', 1798678010235689, '{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true}}', 1, '2026-12-31 00:46:50.235926+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '97f22759a4746236c1ef812caba161c7', 0, 4611686018427387904, 0, false, false, 6, 2, 'failed', 'report', 'new', 'lesson-46fbd4824743e6c5', 1798678010278031, '{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"no pages","keyed":true,"untried_terms":{"0":"failed literal","true":"failed"},"untried_values":{"pages":"new","wide":"new"},"situations":["last|none","last|none|"],"fix":{"set":{},"drop":["wide"]},"fixed_by":"294197f69f5d4f5a82affb03f5706021","fixed_call":"150b12e81bd2f80d93ce4e957814ac8d"}', 1, '2026-12-31 00:46:50.276674+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '294197f69f5d4f5a82affb03f5706021', 0, 4611686018427387904, 0, false, false, 0, 2, 'worked', 'report', 'new', NULL, 1798678010282944, '{"call":"150b12e81bd2f80d93ce4e957814ac8d","args":{"pages":0},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"done","untried_terms":{"0":"failed literal"},"untried_values":{"pages":"new"},"situations":["last|lesson-46fbd4824743e6c5","last|lesson-46fbd4824743e6c5|"]}', 0.604106, '2026-12-31 00:46:50.281834+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'bf1aac8e2ceff96ad9bb4b62c65337b8', 0, 4611686018427387904, 0, false, false, 3, 1, 'tally', '', NULL, NULL, 1798675200000000, '{"counts":{"tools":{"report":{"lesson-46fbd4824743e6c5":{"failures":1}}}}}', NULL, '2026-12-31 00:00:00+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '871630dc25da3d4fd58d0b82704d3bcf', 0, 4611686018427387904, 0, false, false, 0, 3, 'pruned', '(recent)', NULL, NULL, 1798678010272321, '{"counted_by":"lesson-46fbd4824743e6c5","was":"failed"}', NULL, '2026-12-31 00:46:50.266516+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '848a10a0c7a140e8bf8c9fc3149194c1', 0, 4611686018427387904, 0, false, false, 4, 7, 'retired', 'fetch', 'probing', 'lesson-ae4250796e343263', 1798678010337999, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","untried_terms":{"1":"new literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.332053+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'e0b9edc6722b11e8fa979865157aca4f', 0, 4611686018427387904, 0, false, false, 2, 3, 'probe', 'fetch', 'probe', 'lesson-ae4250796e343263', 1798678010342280, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"case_id":"848a10a0c7a140e8bf8c9fc3149194c1","passed":true}', 1, '2026-12-31 00:46:50.343392+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '88a0786830c648bf914112bd85b18c9f', 0, 4611686018427387904, 0, false, false, 7, 2, 'worked', 'fetch', 'probe', NULL, 1798678010347903, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"output":"a page","untried_terms":{"1":"failed literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-31 00:46:50.345319+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '6138e6fe587a49d9b0b6a5b45c5a6471', 0, 4611686018427387904, 0, false, false, 5, 3, 'retired', 'export', 'retry', 'lesson-6a63fdb85b5f89e2', 1798678010356062, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","error":"the disk is busy","situations":["last|none","last|none|"],"cleared_in_run":true}', 0, '2026-12-31 00:46:50.352415+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '0d0f921ce7b84776848cb137ca5714dd', 0, 4611686018427387904, 0, false, false, 4, 8, 'worked', 'export', 'retry', NULL, 1798678010359512, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","output":"done","situations":["last|lesson-6a63fdb85b5f89e2","last|lesson-6a63fdb85b5f89e2|"]}', 1, '2026-12-31 00:46:50.358758+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'bef767853a9c4e23bea8cbdd41c0af05', 0, 4611686018427387904, 0, false, false, 4, 9, 'worked', 'search', '30fa7743d5074410a53348d40c6e7d63', NULL, 1798678010370548, '{"call":"4fb4db39c73797ae317f1a8bf5473ee2","args":{"query":"tea"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"[]","bad_news":true,"untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.363758+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '1edf24393c9f4869aedaf0f0688c23d0', 0, 4611686018427387904, 0, false, false, 4, 10, 'doubtful', 'job', '30fa7743d5074410a53348d40c6e7d63', NULL, 1798678010376391, '{"call":"ab759bf0706369d0eb34589610f36a56","args":{"id":7},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"{\"id\": 7, \"status\": \"failed\"}","untried_terms":{"7":"new literal"},"untried_values":{"id":"new"},"situations":["last|none","last|none|","after|search"]}', 0, '2026-12-31 00:46:50.372642+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '5f10ec977f9c4e73b25249eafd253b76', 0, 4611686018427387904, 0, false, false, 4, 11, 'worked', 'log_in', 'b0aa9aa6b123401c9d23e2f35dd8d810', NULL, 1798678010388217, '{"call":"fc98bfb7806d6b7acd0b54de1896acd8","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"hello","situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.385055+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '0611fe2f4b654a629d5b6d46e664f28a', 0, 4611686018427387904, 0, false, false, 1, 3, 'failed', 'mail', 'b0aa9aa6b123401c9d23e2f35dd8d810', 'lesson-bd6a61a1f79bc74b', 1798678010381499, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"HTTP 401","situations":["last|none","last|none|"],"step":{"tool":"log_in","program":"","subject":""},"fixed_by":"3fecfe5722424208b262b30b34070519","cleared_in_run":true}', 0, '2026-12-31 00:46:50.378294+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '3fecfe5722424208b262b30b34070519', 0, 4611686018427387904, 0, false, false, 7, 3, 'worked', 'mail', 'b0aa9aa6b123401c9d23e2f35dd8d810', NULL, 1798678010390785, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"no mail","situations":["last|lesson-bd6a61a1f79bc74b","last|lesson-bd6a61a1f79bc74b|","after|log_in"]}', 0, '2026-12-31 00:46:50.390046+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'f00d1de235cd4586854700febb01d0d1', 0, 4611686018427387904, 0, false, false, 1, 2, 'worked', 'weather', 'a38820685d4d4533ad9130323fb43197', NULL, 1798678010646510, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","user":"3af9610ef86004bc","output":"rain","situations":["last|none","last|none|"]}', 1, '2026-12-31 00:46:50.645966+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'bae6fc46a20c47a5847e3a0005001ca9', 0, 4611686018427387904, 0, false, false, 3, 2, 'worked', 'count', '5f2e540a56144fa9b8e71d72df417128', NULL, 1798678010648976, '{"call":"ad0dc5cdafbea6e3d7a3458348bb1baf","args":{"shelf":2},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","output":"9","untried_terms":{"2":"new literal"},"untried_values":{"shelf":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.648211+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '768fcd9464594bafb89616fa847063c3', 0, 4611686018427387904, 0, false, false, 7, 5, 'failed', 'find', 'b0aa9aa6b123401c9d23e2f35dd8d810', 'lesson-3b34ac62c8b5b59b', 1798678010398715, '{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"Error: retired, use find_v2","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"],"instead":"find_v2","fixed_by":"65d9d6d6ab0c4a2ca055cfe13ac4ec94"}', 0, '2026-12-31 00:46:50.395432+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '65d9d6d6ab0c4a2ca055cfe13ac4ec94', 0, 4611686018427387904, 0, false, false, 1, 4, 'worked', 'find_v2', 'b0aa9aa6b123401c9d23e2f35dd8d810', NULL, 1798678010406156, '{"call":"1bd0b5252154ec45535a5968dfd42b1c","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"found","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"]}', 0, '2026-12-31 00:46:50.402766+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'f57f63ad1bbf4b10a5d121f9b552ab9e', 0, 4611686018427387904, 0, false, false, 7, 6, 'worked', 'wrap', 'b99d8fe924e8441f9c762b6f2db7a513', NULL, 1798678010419473, '{"call":"978c08f227c1037eb1bcb14281888ac2","args":{"paper":"gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","output":"wrapped","untried_terms":{"gold":"failed"},"untried_values":{"paper":"new"},"situations":["last|lesson-86e2a1b0793b3e39","last|lesson-86e2a1b0793b3e39|"]}', 0.54305, '2026-12-31 00:46:50.418346+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '59c11497a410c5a129ad0a26d20037c3', 0, 4611686018427387904, 0, false, false, 0, 6, 'run_succeeded', '', 'b99d8fe924e8441f9c762b6f2db7a513', NULL, 1798678010425452, '{"user":"3af9610ef86004bc","task":"Wrap the gift"}', NULL, '2026-12-31 00:46:50.425458+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '5f73126708c94b83a9fe03e710027990', 0, 4611686018427387904, 0, false, false, 2, 6, 'failed', 'wrap', 'b99d8fe924e8441f9c762b6f2db7a513', 'lesson-86e2a1b0793b3e39', 1798678010414800, '{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","error":"Error: paper must be lowercase","untried_terms":{"gold":"new"},"untried_values":{"paper":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"paper":"gold"},"drop":[]},"fixed_by":"f57f63ad1bbf4b10a5d121f9b552ab9e","fixed_call":"978c08f227c1037eb1bcb14281888ac2","confirmed":true}', 0, '2026-12-31 00:46:50.411367+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'f10bb05a6b114173b10d9610adffb0f7', 0, 4611686018427387904, 0, false, false, 0, 7, 'worked', 'refund', '081d0a2e317c4d948b952fe3156a96d9', NULL, 1798678010438520, '{"call":"442c7fd7e20dae20d9c0c020b5cecba7","args":{"amount":5},"task":"Refund the gift","task_key":"8189f5dd5a183ca94056c47cf9d9f9b6","user":"3af9610ef86004bc","output":"refunded","untried_terms":{"5":"new literal"},"untried_values":{"amount":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.429943+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'd501caa2dad0b6367d3960053a69b3ab', 0, 4611686018427387904, 0, false, false, 7, 8, 'run_failed', '(comments) 3af9610ef86004bc', '081d0a2e317c4d948b952fe3156a96d9', NULL, 1798678010442086, '{"user":"3af9610ef86004bc","task":"Refund the gift","comment":"That was too little.","reflected":true}', NULL, '2026-12-31 00:46:50.442093+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '8ebda1d23117413b70964555f3078f25', 0, 4611686018427387904, 0, false, false, 4, 13, 'worked', 'ping', '563b02f0a5aa3b0b3f1bf859dcb21a27', NULL, 1798678010527568, '{"call":"c45fd7bc21cc6eccc96d6cb9778c3f9c","task":"Ping it","task_key":"6bc908463756fd00f0a30284c04a0fa0","output":"pong","keyed":true,"logged":true,"situations":["last|none","last|none|"]}', 0, '2026-12-31 00:46:50.51981+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '8fe73bca3d19a26760098a80370c456d', 0, 4611686018427387904, 0, false, false, 7, 12, 'advised', 'deploy', '7841cdd850d14ae2908e1e0d5c60cef8', 'lesson-950f7bad644abce7', 1798678010582211, '{"rule":"eb37c3a3e52d"}', NULL, '2026-12-31 00:46:50.582217+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'd8c99c573193ad781574e2c65224b15e', 0, 4611686018427387904, 0, false, false, 3, 5, 'held', 'deploy', '7841cdd850d14ae2908e1e0d5c60cef8', 'lesson-950f7bad644abce7', 1798678010587140, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"70c7dfa82335564e37cc4c4e3dd3ec63"}', 1, '2026-12-31 00:46:50.58746+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '92480ed0609012300db2cdab04acab31', 0, 4611686018427387904, 0, false, false, 2, 9, 'observed', 'deploy', '5eafb5c9ed1f4da092a55492216bd948', 'lesson-950f7bad644abce7', 1798678010604843, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"c282b413974dccfaede991de0964eff3"}', 1, '2026-12-31 00:46:50.605122+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '1d1031119aa23488836f26cb0228470b', 0, 4611686018427387904, 0, false, false, 1, 6, 'failed', 'deploy', '5eafb5c9ed1f4da092a55492216bd948', 'lesson-c1f31145f78507a8', 1798678010607571, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"task":"Deploy","task_key":"6aaa905598815bb13d91cf6adbfac62e","error":"unsupported strategy ''sync''","keyed":true,"untried_terms":{"sync":"new"},"untried_values":{"strategy":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-31 00:46:50.606936+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'dc01db00b48903e8f23de31c5860ac33', 0, 4611686018427387904, 0, false, false, 4, 2, 'observed', 'weather', '7d3eb755160b43248bf4bdff35c85bf9', 'lesson-afdf91c58c3c2472', 1798678010627915, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"4219465e516b0133deae471c3f999712"}', 1, '2026-12-31 00:46:50.628068+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '33902e9060b7408d99c322903225f9a4', 0, 4611686018427387904, 0, false, false, 4, 3, 'worked', 'weather', '7d3eb755160b43248bf4bdff35c85bf9', NULL, 1798678010636491, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","user":"3af9610ef86004bc","output":"rain","untried_terms":{"oslo":"new"},"untried_values":{"city":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-31 00:46:50.635954+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '946d92a6bb7dd38ed2a4f70bedfadeed', 0, 4611686018427387904, 0, false, false, 7, 3, 'held_out', '', '7d3eb755160b43248bf4bdff35c85bf9', NULL, 1798678010621397, '{"user":"3af9610ef86004bc","holdout":1.0,"totals":{"worked":1}}', NULL, '2026-12-31 00:46:50.621397+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'ddcd4b1d9c802809e964f7c38d79cdae', 0, 4611686018427387904, 0, false, false, 2, 3, 'guarded', '', 'a38820685d4d4533ad9130323fb43197', NULL, 1798678010638754, '{"user":"3af9610ef86004bc","holdout":1e-09,"totals":{"worked":1}}', NULL, '2026-12-31 00:46:50.638754+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '628a1363abf84fdd36649ac91ecb3053', 0, 4611686018427387904, 0, false, false, 4, 5, 'held', 'weather', 'a38820685d4d4533ad9130323fb43197', 'lesson-afdf91c58c3c2472', 1798678010641302, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"7d9caa158d8ce2b2b3c89aed6a4574e4","then":"worked"}', 1, '2026-12-31 00:46:50.641439+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'bf1aac8e2ceff96ad9bb4b62c65337b8', 0, 4611686018427387904, 0, false, false, 3, 3, 'tally', '', NULL, NULL, 1798675200000000, '{"counts":{"tools":{"count":{"":{"worked":2}}}}}', NULL, '2026-12-31 00:00:00+00');
INSERT INTO public.memoryforge_links VALUES ('default', '9f3033d468b7fc37abed635a01ae4434', 0, 4611686018427387904, 0, false, false, 1, 1, 'kettle', 'tea', 'spoiled');
INSERT INTO public.memoryforge_links VALUES ('talk', '82efc8f74d6b08ee23a0c57990133a2f', 0, 4611686018427387904, 0, false, false, 7, 1, 'fact-6e795420efd3947478f13642bd935867', 'turn-8cb580f4d2632b61740d9245bcc9ffb2', 'drawn_from');
INSERT INTO public.memoryforge_links VALUES ('talk', '99a92c9662b7a6119540c170dd32861f', 0, 4611686018427387904, 0, false, false, 5, 1, 'fact-de214acba7544c6deef4e7d13053eddb', 'fact-6e795420efd3947478f13642bd935867', 'replaces');
INSERT INTO public.memoryforge_links VALUES ('talk', '3e1967dfcac867904c637d1f1e1d0397', 0, 4611686018427387904, 0, false, false, 5, 1, 'fact-de214acba7544c6deef4e7d13053eddb', 'turn-4926fa356a9ec58739a0ad014dc37cb0', 'drawn_from');
INSERT INTO public.memoryforge_links VALUES ('talk', 'e57e0f0a554071c21e65019dfc24ac8e', 0, 4611686018427387904, 0, false, false, 0, 3, 'fact-0a1d85424ca678745e29ba3daf0aa28c', 'turn-26f845333e04d3af506f6c68bef86b3e', 'drawn_from');
INSERT INTO public.memoryforge_memories VALUES ('default', 'kettle', 0, 4611686018427387904, 0, false, false, 4, 1, 'episodic', 'The kettle broke', '{}', '{}', NULL, 'c94fa59942482a32d06b27d48b341668', 'the kettl break', 0.5, '2026-01-05 09:30:00+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'brew', 0, 4611686018427387904, 0, false, false, 7, 2, 'procedural', 'Brew', '{}', '{}', '{"successes":1,"failures":0,"reports":["KFzNsf3y"],"steps":["boil","steep"]}', 'd30ec2bf41360719359cc4fe6d1ebd7f', 'brew boil steep', 0.6666666666666666, '2026-12-31 00:46:50.185111+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'dfdbe100ea47a3842c7bcd15f7868061', 0, 4611686018427387904, 0, false, false, 1, 2, 'semantic', 'The port is 7001', '{}', '{}', NULL, '7e8b503c4b6195dccf87d745360b593b', 'the port is h3e963aaf3ef2', 0.5, '2026-12-31 00:46:50.190514+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017986780101953265698779140000000', 0, 4611686018427387904, 0, false, false, 1, 4, 'message', 'user: Deploy', '{"session_id":"chat","role":"user"}', '{"role": "user", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"human\",\"data\":{\"content\":\"Deploy\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"human\",\"name\":null,\"id\":\"1\"}}"}', 'caa105012a5a4d9baabb4f71a8b2ef32', 'user deploy', 0.5, '2026-12-31 00:46:50.195326+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017986780101953265698779140000001', 0, 4611686018427387904, 0, false, false, 7, 3, 'message', 'assistant: ', '{"session_id":"chat","role":"assistant"}', '{"role": "assistant", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"ai\",\"data\":{\"content\":\"\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"ai\",\"name\":null,\"id\":\"2\",\"tool_calls\":[{\"name\":\"t\",\"args\":{},\"id\":\"c\",\"type\":\"tool_call\"}],\"invalid_tool_calls\":[],\"usage_metadata\":null}}"}', '89dd56d1536ab25a3e7aa31c6259e6f0', 'assist', 0.5, '2026-12-31 00:46:50.195326+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'item-1275894915012831466484068615321373244822863731499066593666504', 0, 4611686018427387904, 0, false, false, 6, 1, 'item', '["users", "ann"]', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', '{"created_at":"2026-12-31T00:46:50.201515+00:00","ttl":null,"passages":1}', '5c1a19af7b3ea2d40a5cdd27a6f15542', 'user ann', 0.5, '2026-12-31 00:46:50.201515+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'passage-12758949150128314664840686153213732448228637314990665936665040', 0, 4611686018427387904, 0, false, false, 0, 1, 'passage', '{"value": "kg"}', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', NULL, 'fa2475caa1eb2981c9b60498a3783316', 'valu kg', 0.5, '2026-12-31 00:46:50.201515+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-12eca678a5a05159', 0, 4611686018427387904, 0, false, false, 4, 3, 'failure', 'orders failed with since="05/01/2026". It worked with since="2026-01-05".
Error: invalid date
Task: List the orders', '{"tool":"orders"}', '{"tool": "orders"}', '{"tool":"orders","failures":1,"retirements":0,"cases":[{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"error":"invalid date","task":"List the orders","at":"2026-12-31T00:46:50.204639+00:00","fix":{"set":{"since":"2026-01-05"},"drop":[]},"step":null,"instead":null,"outcome_id":"d9df85dbd0c8a92f197b4d1521f30fd1","fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', 'a5a2224d32d8d714038c4040e082be7d', 'order fail with sinc h8b13eb721404 hd338f9888b55 hecd56bd9531a hd392189c1c60 it work with sinc hc5456aa26080 hd392189c1c60 hecd56bd9531a hd338f9888b55 error invalid date task list the order', 0.6666666666666666, '2026-12-31 00:46:50.204639+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-3262ede8b14938d0', 0, 4611686018427387904, 0, false, false, 5, 2, 'failure', 'Never force.', '{"tool":"delete"}', '{"tool": "delete"}', '{"tool":"delete","failures":0,"retirements":0,"cases":[{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true},"error":"","task":"","at":"2026-12-31T00:46:50.226473+00:00","fix":{"set":{"force":false},"drop":[]},"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Never force.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '857f8115ee4708c609b1453c0eff6b41', 'never forc', 1, '2026-12-31 00:46:50.226473+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 2, 0, false, false, 1, 3, 'semantic', 'A mistake', '{}', '{}', NULL, '19f5c7366a06b2418b0fabb8b836e14b', 'a mistak', 0.5, '2026-12-31 00:46:50.193121+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 4611686018427387904, 2, true, false, 1, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 0, 4611686018427387904, 0, false, true, 2, 1, 'semantic', 'We bought green tea 绿茶', '{"z":1.0,"a":[null,{"é":1152921504606846977}]}', '{"a": [null, {"é": 1152921504606846977}], "z": 1}', NULL, 'f025803454f93655ceb9df42eb81a848', 'we buy green tea h38cfae349790 hdeeafe81c3e2 h5bc0d5280dc1', 0.5, '2026-12-31 00:46:50.147361+00', '3026-05-03 00:46:50.147361+00', DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 5, 4611686018427387904, 5, false, false, 2, 1, 'semantic', 'We bought coffee', '{}', '{}', NULL, '32cfa7b687f8084b12f904545509174e', 'we buy coffe', 0.5, '2026-12-31 00:46:50.254258+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('other', 'tea', 0, 4611686018427387904, 0, false, false, 2, 1, 'semantic', 'Rice', '{}', '{}', NULL, 'fc75ce67f8962f962cdf0e8739ea65e4', 'rice', 0.5, '2026-12-31 00:46:50.263137+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'fact-6e795420efd3947478f13642bd935867', 0, 4611686018427387904, 0, false, false, 0, 2, 'semantic', 'The user lives in Paris.', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', NULL, 'a29b1217d1f5d2a108d02c4e0d11501c', 'the user live in pari', 0.5, '2026-12-31 00:46:50.679483+00', NULL, DEFAULT, NULL, '2026-12-31 00:46:50.710516+00', 'ee5963693bec04deed97143fadbd6d33', NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'fact-de214acba7544c6deef4e7d13053eddb', 0, 4611686018427387904, 0, false, false, 7, 2, 'semantic', 'The user lives in Berlin.', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', NULL, '7e746628b8de2aa0ac26ca16a541cf0e', 'the user live in berlin', 0.5, '2026-12-31 00:46:50.710516+00', NULL, DEFAULT, NULL, NULL, 'ee5963693bec04deed97143fadbd6d33', NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'dropped-turn-735aa9106e0bf3dd6fe6382ab72520c2', 0, 4611686018427387904, 0, false, false, 6, 2, 'dropped', '', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', NULL, '055539df4a0b804c58caf46c0cd2941a', '', 0.5, '2026-12-31 00:46:50.739395+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'pending-turn-735aa9106e0bf3dd6fe6382ab72520c2', 0, 4611686018427387904, 0, true, false, 1, 6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-46fbd4824743e6c5', 0, 4611686018427387904, 0, false, false, 4, 5, 'failure', 'report failed with wide=true. It worked without wide.
Error: no pages
Task: List the orders', '{"tool":"report"}', '{"tool": "report"}', '{"tool":"report","failures":2,"retirements":0,"cases":[{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"error":"no pages","task":"List the orders","at":"2026-12-31T00:46:50.276674+00:00","fix":{"set":{},"drop":["wide"]},"step":null,"instead":null,"outcome_id":"97f22759a4746236c1ef812caba161c7","fixed_by":"294197f69f5d4f5a82affb03f5706021","retired":false,"taught":null,"reflection":"It cannot be wide.","user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', '049740567e56d28b7badc4a54ebe9e3e', 'report fail with wide true it work without wide error no page task list the order', 0.75, '2026-12-31 00:46:50.266516+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ae4250796e343263', 0, 4611686018427387904, 0, false, false, 0, 5, 'failure', 'fetch(page=1) failed, and no fix is known.
Error: the gate is shut', '{"tool":"fetch"}', '{"tool": "fetch"}', '{"tool":"fetch","failures":1,"retirements":1,"cases":[{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","task":"","at":"2026-12-31T00:46:50.332053+00:00","fix":null,"step":null,"instead":null,"outcome_id":"848a10a0c7a140e8bf8c9fc3149194c1","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'e3355971673cf71249e7dcf6434f004a', 'fetch page hebbc39aaf008 fail and no fix is know error the gate is shut', 0.3333333333333333, '2026-12-31 00:46:50.332053+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-6a63fdb85b5f89e2', 0, 4611686018427387904, 0, false, false, 5, 3, 'failure', 'export() failed, and no fix is known.
Error: the disk is busy', '{"tool":"export"}', '{"tool": "export"}', '{"tool":"export","failures":1,"retirements":1,"cases":[{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","args":{},"error":"the disk is busy","task":"","at":"2026-12-31T00:46:50.352415+00:00","fix":null,"step":null,"instead":null,"outcome_id":"6138e6fe587a49d9b0b6a5b45c5a6471","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'f62f15e46c4688d490172eda48a4f0af', 'export fail and no fix is know error the disk is busi', 0.3333333333333333, '2026-12-31 00:46:50.352415+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-bd6a61a1f79bc74b', 0, 4611686018427387904, 0, false, false, 3, 3, 'failure', 'mail() failed. It worked after log_in.
Error: HTTP 401
Task: Read my mail', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":1,"retirements":0,"cases":[{"call":"a80b3ed6a1120566b2f6691c87f6dd96","args":{},"error":"HTTP 401","task":"Read my mail","at":"2026-12-31T00:46:50.378294+00:00","fix":null,"step":{"tool":"log_in","program":"","subject":""},"instead":null,"outcome_id":"0611fe2f4b654a629d5b6d46e664f28a","fixed_by":"3fecfe5722424208b262b30b34070519","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '2d1b5d5d886fd890aed735116e95bc58', 'mail fail it work after h8062bbe43b4c log in error http h452a882e6f43 task read my mail', 0.6666666666666666, '2026-12-31 00:46:50.378294+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-3b34ac62c8b5b59b', 0, 4611686018427387904, 0, false, false, 5, 5, 'failure', 'find(query="tea") failed. It worked with find_v2 instead.
Error: Error: retired, use find_v2
Task: Read my mail', '{"tool":"find"}', '{"tool": "find"}', '{"tool":"find","failures":1,"retirements":0,"cases":[{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"error":"Error: retired, use find_v2","task":"Read my mail","at":"2026-12-31T00:46:50.395432+00:00","fix":null,"step":null,"instead":"find_v2","outcome_id":"768fcd9464594bafb89616fa847063c3","fixed_by":"65d9d6d6ab0c4a2ca055cfe13ac4ec94","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '6851ea9a7f4866df30b50219fb1870fe', 'find queri tea fail it work with ha83a2f73c0df find v2 instead error error retir use ha83a2f73c0df find v2 task read my mail', 0.6666666666666666, '2026-12-31 00:46:50.395432+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-fe0088cdcb92f072', 0, 4611686018427387904, 0, false, false, 6, 8, 'failure', 'A run with refund(amount=5) went wrong.
Task: Refund the gift', '{"tool":"refund"}', '{"tool": "refund"}', '{"tool":"refund","failures":1,"retirements":0,"cases":[{"call":"d501caa2dad0b6367d3960053a69b3ab","args":{"amount":5},"error":"","task":"Refund the gift","at":"2026-12-31T00:46:50.429943+00:00","fix":null,"step":null,"instead":null,"outcome_id":"f10bb05a6b114173b10d9610adffb0f7","fixed_by":null,"retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":"That was too little.","file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Refund the gift"]}', 'd5766ab26934160689a45401f04297bb', 'a run with refund amount he23fff5853e7 go wrong task refund the gift', 0.6666666666666666, '2026-12-31 00:46:50.442093+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-1886179b0ebf1295', 0, 4611686018427387904, 0, false, false, 2, 7, 'failure', 'pay says: "amount must be an integer".', '{"tool":"pay"}', '{"tool": "pay"}', '{"tool":"pay","failures":1,"retirements":0,"cases":[{"call":"824c015404233518837e444f6557feaf","args":{},"error":"","task":"","at":"2026-12-31T00:46:50.460874+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"(erased)","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":{"text":"pay says: \"amount must be an integer\".","composed":"","arguments":["amount"],"many":false}}],"tasks":[]}', '575347cd621991c38c9a74d7e2a9326e', 'pay say amount must be an integ', 0.6666666666666666, '2026-12-31 00:46:50.460874+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-86e2a1b0793b3e39', 0, 4611686018427387904, 0, false, false, 6, 10, 'failure', 'wrap failed with paper="Gold". It worked with paper="gold".
Error: Error: paper must be lowercase
Task: Wrap the gift', '{"tool":"wrap"}', '{"tool": "wrap"}', '{"tool":"wrap","failures":1,"retirements":0,"cases":[{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"error":"Error: paper must be lowercase","task":"Wrap the gift","at":"2026-12-31T00:46:50.411367+00:00","fix":{"set":{"paper":"gold"},"drop":[]},"step":null,"instead":null,"outcome_id":"5f73126708c94b83a9fe03e710027990","fixed_by":"f57f63ad1bbf4b10a5d121f9b552ab9e","retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":true,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Wrap the gift"],"wording":"Write the paper in lowercase."}', 'ad66c54707ef4717f39b174cb3bf9222', 'wrap fail with paper gold it work with paper gold error error paper must be lowercas task wrap the gift', 0.6666666666666666, '2026-12-31 00:46:50.411367+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ec744441ff00dc1f', 0, 4611686018427387904, 0, false, false, 0, 9, 'failure', 'That password is old.', '{"tool":"login"}', '{"tool": "login"}', '{"tool":"login","failures":0,"retirements":0,"cases":[{"call":"3d5836d0bca6a2098e857040be9f7174","args":{"password":"[REDACTED]"},"error":"","task":"","at":"2026-12-31T00:46:50.557670+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"That password is old.","reflection":null,"user":"","tags":{"password":"bfacc4c0"},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '442ede22ed2d63569a3df1ec9ace7e2a', 'that password is old', 1, '2026-12-31 00:46:50.55767+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-950f7bad644abce7', 0, 4611686018427387904, 0, false, false, 7, 11, 'failure', 'Go async.', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":0,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"","task":"","at":"2026-12-31T00:46:50.562347+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Go async.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'eb37c3a3e52d5a82f050a89d3b1bb0ca', 'go async', 1, '2026-12-31 00:46:50.562347+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-c1f31145f78507a8', 0, 4611686018427387904, 0, false, false, 2, 9, 'failure', 'deploy(strategy="sync") failed, and no fix is known.
Error: unsupported strategy ''sync''
Task: Deploy', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":1,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"unsupported strategy ''sync''","task":"Deploy","at":"2026-12-31T00:46:50.606936+00:00","fix":null,"step":null,"instead":null,"outcome_id":"1d1031119aa23488836f26cb0228470b","fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Deploy"]}', '5d73d0ac81a79b177450fdc314ca508c', 'deploy strategi sync fail and no fix is know error unsupport strategi sync task deploy', 0.6666666666666666, '2026-12-31 00:46:50.606936+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-afdf91c58c3c2472', 0, 4611686018427387904, 0, false, false, 7, 1, 'failure', 'Name the argument town, not city.', '{"tool":"weather"}', '{"tool": "weather"}', '{"tool":"weather","failures":0,"retirements":0,"cases":[{"call":"31b84e59615183a849b94d1a2a5bfde4","args":{},"error":"","task":"","at":"2026-12-31T00:46:50.615758+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Name the argument town, not city.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":false,"given":["city"],"untrusted":true,"kept":null}],"tasks":[]}', 'dcd58acbb135220c116d3ebf4e2975a5', 'name the argument town not citi', 1, '2026-12-31 00:46:50.615758+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-bad50de7e53d51a0', 0, 4611686018427387904, 0, false, false, 0, 1, 'failure', 'Sign every mail.', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":0,"retirements":0,"cases":[{"call":"2e382b550520a09815241391c96d72d6","args":{},"error":"","task":"","at":"2026-12-31T00:46:50.616006+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Sign every mail.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":true,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '7055b08df33d32edc74b322a450b0ded', 'sign everi mail', 1, '2026-12-31 00:46:50.616006+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'turn-8cb580f4d2632b61740d9245bcc9ffb2', 0, 4611686018427387904, 0, false, false, 1, 1, 'episodic', 'User: I live in Paris.', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', '{"embedded_span":[6,22]}', '7dfdb6dcbc880105b798bd2839cfb14e', 'user i live in pari', 0.5, '2026-12-31 00:46:50.679483+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'pending-turn-8cb580f4d2632b61740d9245bcc9ffb2', 0, 4611686018427387904, 0, true, false, 3, 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'turn-4926fa356a9ec58739a0ad014dc37cb0', 0, 4611686018427387904, 0, false, false, 1, 3, 'episodic', 'User: The user lives in Berlin now.', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', '{"embedded_span":[6,35]}', 'f656b0d641f3505eda3bb1c110f0a4b0', 'user the user live in berlin now', 0.5, '2026-12-31 00:46:50.710516+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'pending-turn-4926fa356a9ec58739a0ad014dc37cb0', 0, 4611686018427387904, 0, true, false, 3, 5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'turn-88d4d6c6b0dcde4f449011e9ee28fde2', 0, 4611686018427387904, 0, false, false, 5, 2, 'episodic', 'User: I keep bees.', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', '{"embedded_span":[6,18]}', 'd30f0887effa32b76abb4cd09ea8da77', 'user i keep bee', 0.5, '2026-12-31 00:46:50.753108+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'pending-turn-88d4d6c6b0dcde4f449011e9ee28fde2', 0, 4611686018427387904, 0, false, false, 7, 4, 'pending', '', '{"session_id":"(learn_facts)"}', '{"session_id": "(learn_facts)"}', '{"tries":1}', '055539df4a0b804c58caf46c0cd2941a', '', 0.5, '2026-12-31 00:46:50.755537+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'message-0662923434966575676098651738917082375700017986780107678142770498490000000', 0, 4611686018427387904, 0, false, false, 4, 2, 'message', 'user: Call me Annie.', '{"session_id":"default/3af9610ef86004bc","role":"user"}', '{"role": "user", "session_id": "default/3af9610ef86004bc"}', '{"format":"langchain","body":"{\"type\":\"human\",\"data\":{\"content\":\"Call me Annie.\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"human\",\"name\":null,\"id\":\"lc_b6859bc8-0b49-490b-ad6b-fff762a71df5\"}}"}', '2df5b3294900f2bcf3cfb566932b759f', 'user call me anni', 0.5, '2026-12-31 00:46:50.767814+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'message-0662923434966575676098651738917082375700017986780107678142770498490000001', 0, 4611686018427387904, 0, false, false, 2, 2, 'message', 'assistant: Noted', '{"session_id":"default/3af9610ef86004bc","role":"assistant"}', '{"role": "assistant", "session_id": "default/3af9610ef86004bc"}', '{"format":"langchain","body":"{\"type\":\"ai\",\"data\":{\"content\":\"Noted\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"ai\",\"name\":null,\"id\":\"lc_c97d1b54-c0bf-46bc-a33c-028a2b4d0010\",\"tool_calls\":[],\"invalid_tool_calls\":[],\"usage_metadata\":null}}"}', '380d0614debd6c1413018cfdbdaf5169', 'assist note', 0.5, '2026-12-31 00:46:50.767814+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'turn-26f845333e04d3af506f6c68bef86b3e', 0, 4611686018427387904, 0, false, false, 2, 3, 'episodic', 'User: Call me Annie.
Assistant: Noted', '{"session_id":"default/3af9610ef86004bc","speaker":"3af9610ef86004bc"}', '{"speaker": "3af9610ef86004bc", "session_id": "default/3af9610ef86004bc"}', '{"embedded_span":[6,20]}', '02bdf2be4de5ab77b74e934e2feab944', 'user call me anni assist note', 0.5, '2026-12-31 00:46:50.779105+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'fact-0a1d85424ca678745e29ba3daf0aa28c', 0, 4611686018427387904, 0, false, false, 1, 7, 'semantic', 'Call me Annie.', '{"session_id":"default/3af9610ef86004bc","speaker":"3af9610ef86004bc"}', '{"speaker": "3af9610ef86004bc", "session_id": "default/3af9610ef86004bc"}', NULL, '6070b2e20710496904fab7481edf123b', 'call me anni', 0.5, '2026-12-31 00:46:50.779105+00', NULL, DEFAULT, true, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'asked-11c44500084ef4753f5e1027725e0a3e', 0, 4611686018427387904, 0, false, false, 3, 6, 'asked', '', '{"session_id":"room","speaker":"3af9610ef86004bc"}', '{"speaker": "3af9610ef86004bc", "session_id": "room"}', NULL, '055539df4a0b804c58caf46c0cd2941a', '', 0.5, '2026-12-31 00:46:50.788484+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'long', 0, 4611686018427387904, 0, false, false, 0, 4, 'semantic', 'The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The vault opens with a brass key.', '{}', '{}', NULL, 'c92d6b57470c8c7a45d935f569f6d461', 'the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the hedg is high the vault open with a brass key', 0.5, '2026-12-31 00:46:50.804716+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-0', 0, 4611686018427387904, 0, false, false, 3, 7, 'part', 'The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high.', '{}', '{}', '{"of":"long","digest":"c92d6b57470c8c7a45d935f569f6d461","count":4}', 'a668520da2261098b1205f55562cc31c', '', 0.5, '2026-12-31 00:46:50.804716+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-1', 0, 4611686018427387904, 0, false, false, 5, 3, 'part', 'The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high.', '{}', '{}', '{"of":"long","digest":"c92d6b57470c8c7a45d935f569f6d461","count":4}', 'a668520da2261098b1205f55562cc31c', '', 0.5, '2026-12-31 00:46:50.804716+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-2', 0, 4611686018427387904, 0, false, false, 7, 5, 'part', 'The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high.', '{}', '{}', '{"of":"long","digest":"c92d6b57470c8c7a45d935f569f6d461","count":4}', 'a668520da2261098b1205f55562cc31c', '', 0.5, '2026-12-31 00:46:50.804716+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-3', 0, 4611686018427387904, 0, false, false, 1, 8, 'part', 'The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The hedge is high. The vault opens with a brass key.', '{}', '{}', '{"of":"long","digest":"c92d6b57470c8c7a45d935f569f6d461","count":4}', 'e4c226f90a7df40db7663521cb169d05', '', 0.5, '2026-12-31 00:46:50.804716+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_migrations VALUES (1, '2026-12-31 00:46:50.140457+00');
INSERT INTO public.memoryforge_migrations VALUES (2, '2026-12-31 00:46:50.146448+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'before', 2, true, 'main', '9ad965b37d5e0b56', '2026-12-31 00:46:50.23915+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'trial', 5, false, 'main', 'd49ac4efe681a1d7', '2026-12-31 00:46:50.251371+00');
INSERT INTO public.memoryforge_origins VALUES ('default', 5, 5, 0, 2);
INSERT INTO public.memoryforge_task_vectors VALUES ('guard', 'WordEmbeddings/32', 'eb37c3a3e52d5a82f050a89d3b1bb0ca', '\x000000000000000000000000000000000000000000000000f304353f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000f304353f000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'tea', 'f025803454f93655ceb9df42eb81a848', '[0,0.4472136,0,0,0,0,0,0,0,0,0,0,0,0,0,0.4472136,0,0,0.4472136,0,0,0,0.4472136,0,0,0.4472136,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'kettle', 'c94fa59942482a32d06b27d48b341668', '[0,0.57735026,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'brew', 'd30ec2bf41360719359cc4fe6d1ebd7f', '[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0.57735026,0,0,0,0,0.57735026,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'dfdbe100ea47a3842c7bcd15f7868061', '7e8b503c4b6195dccf87d745360b593b', '[0,0,0,0,0,0,0.5,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0.5,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'mistake', '19f5c7366a06b2418b0fabb8b836e14b', '[0,0,0,0.70710677,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70710677,0,0,0,0,0,0,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'passage-12758949150128314664840686153213732448228637314990665936665040', 'fa2475caa1eb2981c9b60498a3783316', '[0,0,0,0,0,0,0,0,0.70710677,0,0,0,0,0,0,0,0,0,0,0,0.70710677,0,0,0,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('default', 'tea', '32cfa7b687f8084b12f904545509174e', '[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0.57735026,0,0,0,0,0,0.57735026,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('other', 'tea', 'fc75ce67f8962f962cdf0e8739ea65e4', '[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'turn-8cb580f4d2632b61740d9245bcc9ffb2', '7dfdb6dcbc880105b798bd2839cfb14e', '[0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0.5,0.5,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'fact-6e795420efd3947478f13642bd935867', 'a29b1217d1f5d2a108d02c4e0d11501c', '[0,0,0.4472136,0,0,0,0.4472136,0,0,0.4472136,0,0,0,0,0.4472136,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.4472136,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'turn-4926fa356a9ec58739a0ad014dc37cb0', 'f656b0d641f3505eda3bb1c110f0a4b0', '[0,0,0,0,0,0,0.4082483,0,0,0.4082483,0,0,0,0.4082483,0.4082483,0.4082483,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.4082483,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'fact-de214acba7544c6deef4e7d13053eddb', '7e746628b8de2aa0ac26ca16a541cf0e', '[0,0,0,0,0,0,0.4472136,0,0,0.4472136,0,0,0,0.4472136,0.4472136,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.4472136,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'turn-88d4d6c6b0dcde4f449011e9ee28fde2', 'd30f0887effa32b76abb4cd09ea8da77', '[0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'turn-26f845333e04d3af506f6c68bef86b3e', '02bdf2be4de5ab77b74e934e2feab944', '[0,0,0.57735026,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'fact-0a1d85424ca678745e29ba3daf0aa28c', '6070b2e20710496904fab7481edf123b', '[0,0,0.57735026,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'long', 'c92d6b57470c8c7a45d935f569f6d461', '[0,0.0033276258,0,0.0066552516,0,0,0.5024715,0,0,0.0033276258,0,0.49914387,0,0,0.0033276258,0,0,0,0,0,0,0.49914387,0,0.49914387,0,0.0033276258,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-0', 'a668520da2261098b1205f55562cc31c', '[0,0,0,0,0,0,0.5,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0.5,0,0.5,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-1', 'a668520da2261098b1205f55562cc31c', '[0,0,0,0,0,0,0.5,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0.5,0,0.5,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-2', 'a668520da2261098b1205f55562cc31c', '[0,0,0,0,0,0,0.5,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0.5,0,0.5,0,0,0,0,0,0,0,0]');
INSERT INTO public.memoryforge_vectors_1 VALUES ('talk', 'part-149059fd788837bd6ba2ad69ecfa68a1-3', 'e4c226f90a7df40db7663521cb169d05', '[0,0.020580314,0,0.04116063,0,0,0.5145079,0,0,0.020580314,0,0.49392754,0,0,0.020580314,0,0,0,0,0,0,0.49392754,0,0.49392754,0,0.020580314,0,0,0,0,0,0]');
ALTER TABLE ONLY public.memoryforge_clocks
    ADD CONSTRAINT memoryforge_clocks_pkey PRIMARY KEY (namespace, branch, shard);
ALTER TABLE ONLY public.memoryforge_commits
    ADD CONSTRAINT memoryforge_commits_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.memoryforge_embedders
    ADD CONSTRAINT memoryforge_embedders_pkey PRIMARY KEY (generation);
ALTER TABLE ONLY public.memoryforge_events
    ADD CONSTRAINT memoryforge_events_pkey PRIMARY KEY (namespace, id, line, died);
ALTER TABLE ONLY public.memoryforge_ledger_batches
    ADD CONSTRAINT memoryforge_ledger_batches_pkey PRIMARY KEY (target, namespace, token);
ALTER TABLE ONLY public.memoryforge_ledger
    ADD CONSTRAINT memoryforge_ledger_pkey PRIMARY KEY (target, namespace, id, part);
ALTER TABLE ONLY public.memoryforge_ledger_scopes
    ADD CONSTRAINT memoryforge_ledger_scopes_pkey PRIMARY KEY (target, namespace);
ALTER TABLE ONLY public.memoryforge_links
    ADD CONSTRAINT memoryforge_links_pkey PRIMARY KEY (namespace, id, line, died);
ALTER TABLE ONLY public.memoryforge_locks
    ADD CONSTRAINT memoryforge_locks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.memoryforge_memories
    ADD CONSTRAINT memoryforge_memories_pkey PRIMARY KEY (namespace, id, line, died);
ALTER TABLE ONLY public.memoryforge_migrations
    ADD CONSTRAINT memoryforge_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.memoryforge_names
    ADD CONSTRAINT memoryforge_names_pkey PRIMARY KEY (namespace, name);
ALTER TABLE ONLY public.memoryforge_origins
    ADD CONSTRAINT memoryforge_origins_pkey PRIMARY KEY (namespace, epoch);
ALTER TABLE ONLY public.memoryforge_replicas
    ADD CONSTRAINT memoryforge_replicas_pkey PRIMARY KEY (namespace);
ALTER TABLE ONLY public.memoryforge_segments
    ADD CONSTRAINT memoryforge_segments_pkey PRIMARY KEY (namespace, reach);
ALTER TABLE ONLY public.memoryforge_task_vectors
    ADD CONSTRAINT memoryforge_task_vectors_pkey PRIMARY KEY (namespace, embedder, digest);
ALTER TABLE ONLY public.memoryforge_vectors_1
    ADD CONSTRAINT memoryforge_vectors_1_pkey PRIMARY KEY (namespace, id, digest);
CREATE INDEX memoryforge_events_by_epoch ON public.memoryforge_events USING btree (namespace, line, born) WHERE (born > 0);
CREATE INDEX memoryforge_events_by_run ON public.memoryforge_events USING btree (namespace, run, "position");
CREATE INDEX memoryforge_events_by_status ON public.memoryforge_events USING btree (namespace, status, "position");
CREATE INDEX memoryforge_events_by_tool ON public.memoryforge_events USING btree (namespace, tool, status, "position");
CREATE INDEX memoryforge_events_log ON public.memoryforge_events USING btree (namespace, shard, line, tick);
CREATE INDEX memoryforge_links_by_epoch ON public.memoryforge_links USING btree (namespace, line, born) WHERE (born > 0);
CREATE INDEX memoryforge_links_by_source ON public.memoryforge_links USING btree (namespace, source);
CREATE INDEX memoryforge_links_by_target ON public.memoryforge_links USING btree (namespace, target);
CREATE INDEX memoryforge_links_log ON public.memoryforge_links USING btree (namespace, shard, line, tick);
CREATE INDEX memoryforge_memories_by_epoch ON public.memoryforge_memories USING btree (namespace, line, born) WHERE (born > 0);
CREATE INDEX memoryforge_memories_by_expiry ON public.memoryforge_memories USING btree (namespace, expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX memoryforge_memories_by_fact ON public.memoryforge_memories USING btree (namespace, fact_id) WHERE (fact_id IS NOT NULL);
CREATE INDEX memoryforge_memories_by_keyword ON public.memoryforge_memories USING gin (keywords);
CREATE INDEX memoryforge_memories_by_kind ON public.memoryforge_memories USING btree (namespace, kind, created_at);
CREATE INDEX memoryforge_memories_by_pin ON public.memoryforge_memories USING btree (namespace, pinned) WHERE (pinned IS NOT NULL);
CREATE INDEX memoryforge_memories_log ON public.memoryforge_memories USING btree (namespace, shard, line, tick);
CREATE INDEX memoryforge_vectors_1_near ON public.memoryforge_vectors_1 USING hnsw (embedding public.vector_cosine_ops);
