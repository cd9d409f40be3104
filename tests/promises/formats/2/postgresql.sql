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
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 2, 0, 5, '', false, 7, 0, 'WnNLXa6_dqGMD3uCuZgDVthEB9ZH');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 2, 5, 5, '0:2', false, 1, 0, 'NHl1Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 0, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 1, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 2, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 3, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 4, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 5, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 6, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 7, -2, 2, '0:0', true, 0, 0, 'l9nU');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 0, 0, 5, '', false, 6, 0, 'WnNLXa6_dqGMD3uCuZgDRF8x');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 1, 0, 5, '', false, 9, 0, 'WnNLXa6_dqGMD3uCuZgDRDYf21DBSXB-VthE');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 3, 0, 5, '', false, 7, 0, 'WnNLXa6_dqGMD3uCuZgD90eg2qMb');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 4, 0, 5, '', false, 8, 0, 'WnNLXa6_dqGMD3uCuZgD90eg2qMbVthE');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 5, 0, 5, '', false, 7, 0, 'WnNLXa6_dqGMD3uCuZgDCxvi90eg');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 6, 0, 5, '', false, 7, 0, 'WnNLXa6_dqGMD3uCuZgDv3ELRF8x');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 7, 0, 5, '', false, 8, 0, 'WnNLXa6_dqGMD3uCuZgDRDYfrAvnDof6');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 0, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 1, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 3, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 4, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 5, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 6, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 7, 5, 5, '0:2', false, 0, 0, 'Hi-E');
INSERT INTO public.memoryforge_clocks VALUES ('other', 'main', 2, 0, 0, '', false, 1, 0, '-hUW');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 0, 0, 0, '', false, 5, 0, 'BJBPgFby3C2cOqKHNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 1, 0, 0, '', false, 6, 0, 'BJBPgFby3C2cOqKHJX2GNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 2, 0, 0, '', false, 8, 5, 'BJBPgFby3C2cOqKH377MVXgUJPW2NB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 3, 0, 0, '', false, 8, 0, 'BJBPgFby3C2cOqKHSTjED3FeVh45NB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 4, 0, 0, '', false, 6, 3, 'BJBPgFby3C2cOqKH6WdeNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 5, 0, 0, '', false, 5, 0, 'BJBPgFby3C2cOqKHNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 6, 0, 0, '', false, 5, 0, 'BJBPgFby3C2cOqKHNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 7, 0, 0, '', false, 6, 0, 'BJBPgFby3C2cOqKHuR1eNB7O');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 4, 0, 0, '', false, 7, 7, 'AOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 6, 0, 0, '', false, 13, 13, 'AOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 1, 0, 0, '', false, 5, 5, 'AOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 5, 0, 0, '', false, 13, 13, 'AOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 3, 0, 0, '', false, 7, 6, '4PG_AOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 7, 0, 0, '', false, 9, 7, 'OWrzKBAmAOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 0, 0, 0, '', false, 13, 10, 'RaCExr8lZcvaAOa9');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 2, 0, 0, '', false, 7, 6, 'RaCEAOa9');
INSERT INTO public.memoryforge_commits VALUES ('d8e0af1e4753ce1279630c5af1daec78', '6460e22e2101486f', '2026-12-29 17:48:58.161191+00');
INSERT INTO public.memoryforge_embedders VALUES (1, 'WordEmbeddings', 32, true);
INSERT INTO public.memoryforge_events VALUES ('default', 'd6f2610cbc10a7e35a97f88151f604d7', 0, 4611686018427387904, 0, false, false, 5, 1, 'worked', 'orders', '1', NULL, 1798566536980078, '{"call":"16cd9e70b9b9ea03e782011948cb8e56","args":{"since":"2026-01-05"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"3 orders","keyed":true,"untried_terms":{"2026-01-05":"new"},"untried_values":{"since":"new"},"situations":["last|lesson-12eca678a5a05159","last|lesson-12eca678a5a05159|"]}', 0, '2026-12-29 17:48:56.978738+00');
INSERT INTO public.memoryforge_events VALUES ('default', 'd9df85dbd0c8a92f197b4d1521f30fd1', 0, 4611686018427387904, 0, false, false, 3, 2, 'failed', 'orders', '1', 'lesson-12eca678a5a05159', 1798566536970192, '{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"invalid date","keyed":true,"untried_terms":{"05/01/2026":"new"},"untried_values":{"since":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"since":"2026-01-05"},"drop":[]},"fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","fixed_call":"16cd9e70b9b9ea03e782011948cb8e56"}', 0, '2026-12-29 17:48:56.954485+00');
INSERT INTO public.memoryforge_events VALUES ('default', 'd9e87f6691714ca98c00913c61345044', 0, 4611686018427387904, 0, false, false, 6, 2, 'held', 'delete', '2', 'lesson-3262ede8b14938d0', 1798566537033593, '{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true}}', 1, '2026-12-29 17:48:57.033894+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'a7719b894d9d4c28bcff668bcecf3f74', 0, 4611686018427387904, 0, false, false, 6, 2, 'worked', 'report', 'new', NULL, 1798566537092570, '{"call":"150b12e81bd2f80d93ce4e957814ac8d","args":{"pages":0},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"done","untried_terms":{"0":"failed literal"},"untried_values":{"pages":"new"},"situations":["last|lesson-46fbd4824743e6c5","last|lesson-46fbd4824743e6c5|"]}', 0.604106, '2026-12-29 17:48:57.091347+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '97f22759a4746236c1ef812caba161c7', 0, 4611686018427387904, 0, false, false, 6, 2, 'failed', 'report', 'new', 'lesson-46fbd4824743e6c5', 1798566537086220, '{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"no pages","keyed":true,"untried_terms":{"0":"failed literal","true":"failed"},"untried_values":{"pages":"new","wide":"new"},"situations":["last|none","last|none|"],"fix":{"set":{},"drop":["wide"]},"fixed_by":"a7719b894d9d4c28bcff668bcecf3f74","fixed_call":"150b12e81bd2f80d93ce4e957814ac8d"}', 1, '2026-12-29 17:48:57.084643+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '036530cbb808b68be832445381d62934', 0, 4611686018427387904, 0, false, false, 6, 3, 'tally', '', NULL, NULL, 1798502400000000, '{"counts":{"tools":{"report":{"lesson-46fbd4824743e6c5":{"failures":1}}}}}', NULL, '2026-12-29 00:00:00+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '871630dc25da3d4fd58d0b82704d3bcf', 0, 4611686018427387904, 0, false, false, 0, 3, 'pruned', '', NULL, NULL, 1798566537078542, '{"counted_by":"lesson-46fbd4824743e6c5","was":"failed"}', NULL, '2026-12-29 17:48:57.072385+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '91fd23a84ff54020b90b56aa49a12337', 0, 4611686018427387904, 0, false, false, 6, 5, 'worked', 'fetch', 'probe', NULL, 1798566537227148, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"output":"a page","untried_terms":{"1":"failed literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-29 17:48:57.223894+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '435ce43fc1c34661ab1e03b0e95e72a8', 0, 4611686018427387904, 0, false, false, 0, 6, 'retired', 'fetch', 'probing', 'lesson-ae4250796e343263', 1798566537213719, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","untried_terms":{"1":"new literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:48:57.202453+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '9b893a9fa0a6da40d230fadfbcbcf746', 0, 4611686018427387904, 0, false, false, 7, 4, 'probe', 'fetch', 'probe', 'lesson-ae4250796e343263', 1798566537220009, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"case_id":"435ce43fc1c34661ab1e03b0e95e72a8","passed":true}', 1, '2026-12-29 17:48:57.221383+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'a9221a72ff68469eb0e3e4f6a17af482', 0, 4611686018427387904, 0, false, false, 0, 8, 'worked', 'export', 'retry', NULL, 1798566537250226, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","output":"done","situations":["last|lesson-6a63fdb85b5f89e2","last|lesson-6a63fdb85b5f89e2|"]}', 1, '2026-12-29 17:48:57.249154+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '06663a3cb4644c5ca4669d5df2f9b4bc', 0, 4611686018427387904, 0, false, false, 0, 8, 'retired', 'export', 'retry', 'lesson-6a63fdb85b5f89e2', 1798566537238081, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","error":"the disk is busy","situations":["last|none","last|none|"],"cleared_in_run":true}', 0, '2026-12-29 17:48:57.233351+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'a3a9b9fd3a33457dac8b71e366014064', 0, 4611686018427387904, 0, false, false, 5, 5, 'worked', 'search', '1f2ca6de6fc344269ce8deefd512c978', NULL, 1798566537267277, '{"call":"4fb4db39c73797ae317f1a8bf5473ee2","args":{"query":"tea"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"[]","bad_news":true,"untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:48:57.257975+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'bceb1ca78ba3499181ce682c7bc6a7f8', 0, 4611686018427387904, 0, false, false, 2, 3, 'doubtful', 'job', '1f2ca6de6fc344269ce8deefd512c978', NULL, 1798566537281918, '{"call":"ab759bf0706369d0eb34589610f36a56","args":{"id":7},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"{\"id\": 7, \"status\": \"failed\"}","untried_terms":{"7":"new literal"},"untried_values":{"id":"new"},"situations":["last|none","last|none|","after|search"]}', 0, '2026-12-29 17:48:57.272109+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'a8d3bf0631ea4844b1d0b09b8e55ab13', 0, 4611686018427387904, 0, false, false, 3, 4, 'worked', 'log_in', 'c954f1e2d9c046749ec530b872cf2937', NULL, 1798566537309017, '{"call":"fc98bfb7806d6b7acd0b54de1896acd8","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"hello","situations":["last|none","last|none|"]}', 0, '2026-12-29 17:48:57.299967+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'ecd100f298c447348778af3ba6cff778', 0, 4611686018427387904, 0, false, false, 0, 9, 'worked', 'mail', 'c954f1e2d9c046749ec530b872cf2937', NULL, 1798566537312912, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"no mail","situations":["last|lesson-bd6a61a1f79bc74b","last|lesson-bd6a61a1f79bc74b|","after|log_in"]}', 0, '2026-12-29 17:48:57.312019+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'abbcfa768fb444c5933999d7a4c0b2b3', 0, 4611686018427387904, 0, false, false, 7, 6, 'failed', 'mail', 'c954f1e2d9c046749ec530b872cf2937', 'lesson-bd6a61a1f79bc74b', 1798566537292620, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"HTTP 401","situations":["last|none","last|none|"],"step":{"tool":"log_in","program":"","subject":""},"fixed_by":"ecd100f298c447348778af3ba6cff778","cleared_in_run":true}', 0, '2026-12-29 17:48:57.284289+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'e32c98e349164f9ea53f209e62d8ff53', 0, 4611686018427387904, 0, false, false, 5, 7, 'worked', 'find_v2', 'c954f1e2d9c046749ec530b872cf2937', NULL, 1798566537665861, '{"call":"1bd0b5252154ec45535a5968dfd42b1c","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"found","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"]}', 0, '2026-12-29 17:48:57.657154+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '865b3eab37044c07ba9f46adc141eb4e', 0, 4611686018427387904, 0, false, false, 6, 7, 'failed', 'find', 'c954f1e2d9c046749ec530b872cf2937', 'lesson-3b34ac62c8b5b59b', 1798566537648638, '{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"Error: retired, use find_v2","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"],"instead":"find_v2","fixed_by":"e32c98e349164f9ea53f209e62d8ff53"}', 0, '2026-12-29 17:48:57.640406+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'b71860459d974d3e9914f418eca9e1a8', 0, 4611686018427387904, 0, false, false, 2, 4, 'worked', 'wrap', 'd8b35deb78e7472e95e1a306ac37f8d6', NULL, 1798566537695593, '{"call":"978c08f227c1037eb1bcb14281888ac2","args":{"paper":"gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","output":"wrapped","untried_terms":{"gold":"failed"},"untried_values":{"paper":"new"},"situations":["last|lesson-86e2a1b0793b3e39","last|lesson-86e2a1b0793b3e39|"]}', 0.54305, '2026-12-29 17:48:57.689796+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '0bbf901a3604ee1768f63afdd0d03020', 0, 4611686018427387904, 0, false, false, 1, 3, 'run_succeeded', '', 'd8b35deb78e7472e95e1a306ac37f8d6', NULL, 1798566537706435, '{"user":"3af9610ef86004bc","task":"Wrap the gift"}', NULL, '2026-12-29 17:48:57.706444+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'bbd9aa3343d64e6d86fe29d1308c3f90', 0, 4611686018427387904, 0, false, false, 5, 10, 'failed', 'wrap', 'd8b35deb78e7472e95e1a306ac37f8d6', 'lesson-86e2a1b0793b3e39', 1798566537683138, '{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","error":"Error: paper must be lowercase","untried_terms":{"gold":"new"},"untried_values":{"paper":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"paper":"gold"},"drop":[]},"fixed_by":"b71860459d974d3e9914f418eca9e1a8","fixed_call":"978c08f227c1037eb1bcb14281888ac2","confirmed":true}', 0, '2026-12-29 17:48:57.674285+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '1e9a079708ac45ccb0869ab9d6f240bc', 0, 4611686018427387904, 0, false, false, 1, 4, 'worked', 'refund', 'ae15ca65a88949f78707adfb1e81b8d9', NULL, 1798566537750996, '{"call":"442c7fd7e20dae20d9c0c020b5cecba7","args":{"amount":5},"task":"Refund the gift","task_key":"8189f5dd5a183ca94056c47cf9d9f9b6","user":"3af9610ef86004bc","output":"refunded","untried_terms":{"5":"new literal"},"untried_values":{"amount":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:48:57.719759+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '5cd37c3bde90acdd3bf6b8f3f0e9a0b6', 0, 4611686018427387904, 0, false, false, 5, 12, 'run_failed', '(comments) 3af9610ef86004bc', 'ae15ca65a88949f78707adfb1e81b8d9', NULL, 1798566537762137, '{"user":"3af9610ef86004bc","task":"Refund the gift","comment":"That was too little.","reflected":true}', NULL, '2026-12-29 17:48:57.762147+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '40f46ce9948a4f94035c79127c1f033e', 0, 4611686018427387904, 0, false, false, 0, 12, 'advised', 'deploy', 'ee80851cc00a4b7695734aacb7942fa8', 'lesson-950f7bad644abce7', 1798566537976862, '{"rule":"eb37c3a3e52d"}', NULL, '2026-12-29 17:48:57.976875+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'b0994b684fe34c9255decc388ce03904', 0, 4611686018427387904, 0, false, false, 3, 7, 'held', 'deploy', 'ee80851cc00a4b7695734aacb7942fa8', 'lesson-950f7bad644abce7', 1798566537993384, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"ac75c1145c20e02737d1edf6cfd3fb1f"}', 1, '2026-12-29 17:48:57.993931+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'f07a3093d3079de9337c4d5636f3eca2', 0, 4611686018427387904, 0, false, false, 7, 9, 'observed', 'deploy', '2565871c978a415b830ec289c2b7cd2b', 'lesson-950f7bad644abce7', 1798566538016021, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"a30e7c4692abec575a77be67e4853408"}', 1, '2026-12-29 17:48:58.018151+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '371bcbd16261ef4c2c5b0f0275ee9fb9', 0, 4611686018427387904, 0, false, false, 0, 13, 'failed', 'deploy', '2565871c978a415b830ec289c2b7cd2b', 'lesson-c1f31145f78507a8', 1798566538027399, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"task":"Deploy","task_key":"6aaa905598815bb13d91cf6adbfac62e","error":"unsupported strategy ''sync''","keyed":true,"untried_terms":{"sync":"new"},"untried_values":{"strategy":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-29 17:48:58.024035+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '87b4e0e58261257e301e726802f52aee', 0, 4611686018427387904, 0, false, false, 3, 2, 'observed', 'weather', '16152fe9f36644559cb23db8313216d9', 'lesson-afdf91c58c3c2472', 1798566538065440, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"6878cb2e05cbf0f7ffceb3ff8bc612ab"}', 1, '2026-12-29 17:48:58.065721+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '60d00170fdd7491a8488c38be1be093d', 0, 4611686018427387904, 0, false, false, 3, 3, 'worked', 'weather', '16152fe9f36644559cb23db8313216d9', NULL, 1798566538094367, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","user":"3af9610ef86004bc","output":"rain","untried_terms":{"oslo":"new"},"untried_values":{"city":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-29 17:48:58.093617+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '2550b70b3efc498db01f183b956af306', 0, 4611686018427387904, 0, false, false, 7, 2, 'worked', 'weather', '8eefb15ab6d5400b940af5fe35727277', NULL, 1798566538111962, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","user":"3af9610ef86004bc","output":"rain","situations":["last|none","last|none|"]}', 1, '2026-12-29 17:48:58.111382+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '7956f4b2885d4048ad0027a5541a2999', 0, 4611686018427387904, 0, false, false, 1, 2, 'worked', 'count', '9991d2af97bd4052b6b5580a7e00e529', NULL, 1798566538115494, '{"call":"ad0dc5cdafbea6e3d7a3458348bb1baf","args":{"shelf":2},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","output":"9","untried_terms":{"2":"new literal"},"untried_values":{"shelf":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:48:58.114079+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '84a91fa9dd2347f43342924d27e0a4ce', 0, 4611686018427387904, 0, false, false, 2, 5, 'held_out', '', '16152fe9f36644559cb23db8313216d9', NULL, 1798566538047463, '{"user":"3af9610ef86004bc","holdout":1.0,"totals":{"worked":1}}', NULL, '2026-12-29 17:48:58.047463+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '0218c69789787f0412dd5e32b318de1b', 0, 4611686018427387904, 0, false, false, 3, 5, 'guarded', '', '8eefb15ab6d5400b940af5fe35727277', NULL, 1798566538096585, '{"user":"3af9610ef86004bc","holdout":1e-09,"totals":{"worked":1}}', NULL, '2026-12-29 17:48:58.096585+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '74252c4ea592906a30e9aadf50c96e8d', 0, 4611686018427387904, 0, false, false, 2, 5, 'held', 'weather', '8eefb15ab6d5400b940af5fe35727277', 'lesson-afdf91c58c3c2472', 1798566538102272, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"9be57e07d7be97ae16e33c9cae985a09","then":"worked"}', 1, '2026-12-29 17:48:58.102556+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '036530cbb808b68be832445381d62934', 0, 4611686018427387904, 0, false, false, 6, 2, 'tally', '', NULL, NULL, 1798502400000000, '{"counts":{"tools":{"count":{"":{"worked":2}}}}}', NULL, '2026-12-29 00:00:00+00');
INSERT INTO public.memoryforge_links VALUES ('default', '9f3033d468b7fc37abed635a01ae4434', 0, 4611686018427387904, 0, false, false, 1, 1, 'kettle', 'tea', 'spoiled');
INSERT INTO public.memoryforge_memories VALUES ('default', 'kettle', 0, 4611686018427387904, 0, false, false, 4, 1, 'episodic', 'The kettle broke', '{}', '{}', NULL, 'c94fa59942482a32d06b27d48b341668', 'the kettl break', 0.5, '2026-01-05 09:30:00+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'brew', 0, 4611686018427387904, 0, false, false, 7, 2, 'procedural', 'Brew', '{}', '{}', '{"successes":1,"failures":0,"reports":["NGXkfCcJ"],"steps":["boil","steep"]}', 'd30ec2bf41360719359cc4fe6d1ebd7f', 'brew boil steep', 0.6666666666666666, '2026-12-29 17:48:56.920269+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'dfdbe100ea47a3842c7bcd15f7868061', 0, 4611686018427387904, 0, false, false, 1, 2, 'semantic', 'The port is 7001', '{}', '{}', NULL, '7e8b503c4b6195dccf87d745360b593b', 'the port is h3e963aaf3ef2', 0.5, '2026-12-29 17:48:56.929869+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017985665369383881143053870000000', 0, 4611686018427387904, 0, false, false, 7, 3, 'message', 'user: Deploy', '{"session_id":"chat","role":"user"}', '{"role": "user", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"human\",\"data\":{\"content\":\"Deploy\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"human\",\"name\":null,\"id\":\"1\"}}"}', 'caa105012a5a4d9baabb4f71a8b2ef32', 'user deploy', 0.5, '2026-12-29 17:48:56.938388+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017985665369383881143053870000001', 0, 4611686018427387904, 0, false, false, 1, 4, 'message', 'assistant: ', '{"session_id":"chat","role":"assistant"}', '{"role": "assistant", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"ai\",\"data\":{\"content\":\"\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"ai\",\"name\":null,\"id\":\"2\",\"tool_calls\":[{\"name\":\"t\",\"args\":{},\"id\":\"c\",\"type\":\"tool_call\"}],\"invalid_tool_calls\":[],\"usage_metadata\":null}}"}', '89dd56d1536ab25a3e7aa31c6259e6f0', 'assist', 0.5, '2026-12-29 17:48:56.938388+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'item-1275894915012831466484068615321373244822863731499066593666504', 0, 4611686018427387904, 0, false, false, 6, 1, 'item', '["users", "ann"]', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', '{"created_at":"2026-12-29T17:48:56.949118+00:00","ttl":null,"passages":1}', '5c1a19af7b3ea2d40a5cdd27a6f15542', 'user ann', 0.5, '2026-12-29 17:48:56.949118+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'passage-12758949150128314664840686153213732448228637314990665936665040', 0, 4611686018427387904, 0, false, false, 0, 1, 'passage', '{"value": "kg"}', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', NULL, 'fa2475caa1eb2981c9b60498a3783316', 'valu kg', 0.5, '2026-12-29 17:48:56.949118+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-12eca678a5a05159', 0, 4611686018427387904, 0, false, false, 4, 3, 'failure', 'orders failed with since="05/01/2026". It worked with since="2026-01-05".
Error: invalid date
Task: List the orders', '{"tool":"orders"}', '{"tool": "orders"}', '{"tool":"orders","failures":1,"retirements":0,"cases":[{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"error":"invalid date","task":"List the orders","at":"2026-12-29T17:48:56.954485+00:00","fix":{"set":{"since":"2026-01-05"},"drop":[]},"step":null,"instead":null,"outcome_id":"d9df85dbd0c8a92f197b4d1521f30fd1","fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', 'a5a2224d32d8d714038c4040e082be7d', 'order fail with sinc h8b13eb721404 hd338f9888b55 hecd56bd9531a hd392189c1c60 it work with sinc hc5456aa26080 hd392189c1c60 hecd56bd9531a hd338f9888b55 error invalid date task list the order', 0.6666666666666666, '2026-12-29 17:48:56.954485+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-3262ede8b14938d0', 0, 4611686018427387904, 0, false, false, 5, 2, 'failure', 'Never force.', '{"tool":"delete"}', '{"tool": "delete"}', '{"tool":"delete","failures":0,"retirements":0,"cases":[{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true},"error":"","task":"","at":"2026-12-29T17:48:56.997796+00:00","fix":{"set":{"force":false},"drop":[]},"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Never force.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '857f8115ee4708c609b1453c0eff6b41', 'never forc', 1, '2026-12-29 17:48:56.997796+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 2, 0, false, false, 1, 3, 'semantic', 'A mistake', '{}', '{}', NULL, '19f5c7366a06b2418b0fabb8b836e14b', 'a mistak', 0.5, '2026-12-29 17:48:56.934492+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 4611686018427387904, 2, true, false, 1, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 0, 4611686018427387904, 0, false, true, 2, 1, 'semantic', 'We bought green tea 绿茶', '{"z":1.0,"a":[null,{"é":1152921504606846977}]}', '{"a": [null, {"é": 1152921504606846977}], "z": 1}', NULL, 'f025803454f93655ceb9df42eb81a848', 'we buy green tea h38cfae349790 hdeeafe81c3e2 h5bc0d5280dc1', 0.5, '2026-12-29 17:48:56.809121+00', '3026-05-01 17:48:56.809121+00', DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 5, 4611686018427387904, 5, false, false, 2, 1, 'semantic', 'We bought coffee', '{}', '{}', NULL, '32cfa7b687f8084b12f904545509174e', 'we buy coffe', 0.5, '2026-12-29 17:48:57.056721+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('other', 'tea', 0, 4611686018427387904, 0, false, false, 2, 1, 'semantic', 'Rice', '{}', '{}', NULL, 'fc75ce67f8962f962cdf0e8739ea65e4', 'rice', 0.5, '2026-12-29 17:48:57.067935+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-46fbd4824743e6c5', 0, 4611686018427387904, 0, false, false, 4, 6, 'failure', 'report failed with wide=true. It worked without wide.
Error: no pages
Task: List the orders', '{"tool":"report"}', '{"tool": "report"}', '{"tool":"report","failures":2,"retirements":0,"cases":[{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"error":"no pages","task":"List the orders","at":"2026-12-29T17:48:57.084643+00:00","fix":{"set":{},"drop":["wide"]},"step":null,"instead":null,"outcome_id":"97f22759a4746236c1ef812caba161c7","fixed_by":"a7719b894d9d4c28bcff668bcecf3f74","retired":false,"taught":null,"reflection":"It cannot be wide.","user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', '049740567e56d28b7badc4a54ebe9e3e', 'report fail with wide true it work without wide error no page task list the order', 0.75, '2026-12-29 17:48:57.072385+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ae4250796e343263', 0, 4611686018427387904, 0, false, false, 0, 6, 'failure', 'fetch(page=1) failed, and no fix is known.
Error: the gate is shut', '{"tool":"fetch"}', '{"tool": "fetch"}', '{"tool":"fetch","failures":1,"retirements":1,"cases":[{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","task":"","at":"2026-12-29T17:48:57.202453+00:00","fix":null,"step":null,"instead":null,"outcome_id":"435ce43fc1c34661ab1e03b0e95e72a8","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'e3355971673cf71249e7dcf6434f004a', 'fetch page hebbc39aaf008 fail and no fix is know error the gate is shut', 0.3333333333333333, '2026-12-29 17:48:57.202453+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-6a63fdb85b5f89e2', 0, 4611686018427387904, 0, false, false, 5, 4, 'failure', 'export() failed, and no fix is known.
Error: the disk is busy', '{"tool":"export"}', '{"tool": "export"}', '{"tool":"export","failures":1,"retirements":1,"cases":[{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","args":{},"error":"the disk is busy","task":"","at":"2026-12-29T17:48:57.233351+00:00","fix":null,"step":null,"instead":null,"outcome_id":"06663a3cb4644c5ca4669d5df2f9b4bc","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'f62f15e46c4688d490172eda48a4f0af', 'export fail and no fix is know error the disk is busi', 0.3333333333333333, '2026-12-29 17:48:57.233351+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-bd6a61a1f79bc74b', 0, 4611686018427387904, 0, false, false, 3, 5, 'failure', 'mail() failed. It worked after log_in.
Error: HTTP 401
Task: Read my mail', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":1,"retirements":0,"cases":[{"call":"a80b3ed6a1120566b2f6691c87f6dd96","args":{},"error":"HTTP 401","task":"Read my mail","at":"2026-12-29T17:48:57.284289+00:00","fix":null,"step":{"tool":"log_in","program":"","subject":""},"instead":null,"outcome_id":"abbcfa768fb444c5933999d7a4c0b2b3","fixed_by":"ecd100f298c447348778af3ba6cff778","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '2d1b5d5d886fd890aed735116e95bc58', 'mail fail it work after h8062bbe43b4c log in error http h452a882e6f43 task read my mail', 0.6666666666666666, '2026-12-29 17:48:57.284289+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-3b34ac62c8b5b59b', 0, 4611686018427387904, 0, false, false, 5, 7, 'failure', 'find(query="tea") failed. It worked with find_v2 instead.
Error: Error: retired, use find_v2
Task: Read my mail', '{"tool":"find"}', '{"tool": "find"}', '{"tool":"find","failures":1,"retirements":0,"cases":[{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"error":"Error: retired, use find_v2","task":"Read my mail","at":"2026-12-29T17:48:57.640406+00:00","fix":null,"step":null,"instead":"find_v2","outcome_id":"865b3eab37044c07ba9f46adc141eb4e","fixed_by":"e32c98e349164f9ea53f209e62d8ff53","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '6851ea9a7f4866df30b50219fb1870fe', 'find queri tea fail it work with ha83a2f73c0df find v2 instead error error retir use ha83a2f73c0df find v2 task read my mail', 0.6666666666666666, '2026-12-29 17:48:57.640406+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-86e2a1b0793b3e39', 0, 4611686018427387904, 0, false, false, 6, 11, 'failure', 'wrap failed with paper="Gold". It worked with paper="gold".
Error: Error: paper must be lowercase
Task: Wrap the gift', '{"tool":"wrap"}', '{"tool": "wrap"}', '{"tool":"wrap","failures":1,"retirements":0,"cases":[{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"error":"Error: paper must be lowercase","task":"Wrap the gift","at":"2026-12-29T17:48:57.674285+00:00","fix":{"set":{"paper":"gold"},"drop":[]},"step":null,"instead":null,"outcome_id":"bbd9aa3343d64e6d86fe29d1308c3f90","fixed_by":"b71860459d974d3e9914f418eca9e1a8","retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":true,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Wrap the gift"]}', 'ad66c54707ef4717f39b174cb3bf9222', 'wrap fail with paper gold it work with paper gold error error paper must be lowercas task wrap the gift', 0.6666666666666666, '2026-12-29 17:48:57.674285+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-fe0088cdcb92f072', 0, 4611686018427387904, 0, false, false, 6, 12, 'failure', 'A run with refund(amount=5) went wrong.
Task: Refund the gift', '{"tool":"refund"}', '{"tool": "refund"}', '{"tool":"refund","failures":1,"retirements":0,"cases":[{"call":"5cd37c3bde90acdd3bf6b8f3f0e9a0b6","args":{"amount":5},"error":"","task":"Refund the gift","at":"2026-12-29T17:48:57.719759+00:00","fix":null,"step":null,"instead":null,"outcome_id":"1e9a079708ac45ccb0869ab9d6f240bc","fixed_by":null,"retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":"That was too little.","file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Refund the gift"]}', 'd5766ab26934160689a45401f04297bb', 'a run with refund amount he23fff5853e7 go wrong task refund the gift', 0.6666666666666666, '2026-12-29 17:48:57.762147+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-1886179b0ebf1295', 0, 4611686018427387904, 0, false, false, 2, 5, 'failure', 'pay says: "amount must be an integer".', '{"tool":"pay"}', '{"tool": "pay"}', '{"tool":"pay","failures":1,"retirements":0,"cases":[{"call":"824c015404233518837e444f6557feaf","args":{},"error":"","task":"","at":"2026-12-29T17:48:57.811867+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"(erased)","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":{"text":"pay says: \"amount must be an integer\".","composed":"","arguments":["amount"],"many":false}}],"tasks":[]}', '575347cd621991c38c9a74d7e2a9326e', 'pay say amount must be an integ', 0.6666666666666666, '2026-12-29 17:48:57.811867+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ec744441ff00dc1f', 0, 4611686018427387904, 0, false, false, 0, 11, 'failure', 'That password is old.', '{"tool":"login"}', '{"tool": "login"}', '{"tool":"login","failures":0,"retirements":0,"cases":[{"call":"3d5836d0bca6a2098e857040be9f7174","args":{"password":"[REDACTED]"},"error":"","task":"","at":"2026-12-29T17:48:57.898742+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"That password is old.","reflection":null,"user":"","tags":{"password":"bfacc4c0"},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '442ede22ed2d63569a3df1ec9ace7e2a', 'that password is old', 1, '2026-12-29 17:48:57.898742+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-950f7bad644abce7', 0, 4611686018427387904, 0, false, false, 7, 8, 'failure', 'Go async.', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":0,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"","task":"","at":"2026-12-29T17:48:57.918206+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Go async.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'eb37c3a3e52d5a82f050a89d3b1bb0ca', 'go async', 1, '2026-12-29 17:48:57.918206+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-c1f31145f78507a8', 0, 4611686018427387904, 0, false, false, 2, 7, 'failure', 'deploy(strategy="sync") failed, and no fix is known.
Error: unsupported strategy ''sync''
Task: Deploy', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":1,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"unsupported strategy ''sync''","task":"Deploy","at":"2026-12-29T17:48:58.024035+00:00","fix":null,"step":null,"instead":null,"outcome_id":"371bcbd16261ef4c2c5b0f0275ee9fb9","fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Deploy"]}', '5d73d0ac81a79b177450fdc314ca508c', 'deploy strategi sync fail and no fix is know error unsupport strategi sync task deploy', 0.6666666666666666, '2026-12-29 17:48:58.024035+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-afdf91c58c3c2472', 0, 4611686018427387904, 0, false, false, 7, 1, 'failure', 'Name the argument town, not city.', '{"tool":"weather"}', '{"tool": "weather"}', '{"tool":"weather","failures":0,"retirements":0,"cases":[{"call":"31b84e59615183a849b94d1a2a5bfde4","args":{},"error":"","task":"","at":"2026-12-29T17:48:58.038219+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Name the argument town, not city.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":false,"given":["city"],"untrusted":true,"kept":null}],"tasks":[]}', 'dcd58acbb135220c116d3ebf4e2975a5', 'name the argument town not citi', 1, '2026-12-29 17:48:58.038219+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-bad50de7e53d51a0', 0, 4611686018427387904, 0, false, false, 0, 1, 'failure', 'Sign every mail.', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":0,"retirements":0,"cases":[{"call":"2e382b550520a09815241391c96d72d6","args":{},"error":"","task":"","at":"2026-12-29T17:48:58.038513+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Sign every mail.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":true,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '7055b08df33d32edc74b322a450b0ded', 'sign everi mail', 1, '2026-12-29 17:48:58.038513+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_migrations VALUES (1, '2026-12-29 17:48:56.784757+00');
INSERT INTO public.memoryforge_migrations VALUES (2, '2026-12-29 17:48:56.801509+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'before', 2, true, 'main', 'a4befcb9110b89ef', '2026-12-29 17:48:57.038181+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'trial', 5, false, 'main', '08fb73dad2ed8166', '2026-12-29 17:48:57.053198+00');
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
