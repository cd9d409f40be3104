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
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 2, 0, 5, '', false, 7, 0, '3pPMNXdLSvTo0jaEWvMgvKOW4hsT');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 2, 5, 5, '0:2', false, 1, 0, 'c7IZ8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 0, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 1, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 2, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 3, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 4, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 5, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 6, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'before', 7, -2, 2, '0:0', true, 0, 0, 'tqNd');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 0, 0, 5, '', false, 6, 0, '3pPMNXdLSvTo0jaEWvMg-PGy');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 1, 0, 5, '', false, 9, 0, '3pPMNXdLSvTo0jaEWvMgjmwzUgn75p_evKOW');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 3, 0, 5, '', false, 8, 0, '3pPMNXdLSvTo0jaEWvMgQmFCUKAHPMKQ');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 4, 0, 5, '', false, 8, 0, '3pPMNXdLSvTo0jaEWvMgQmFCUKAHvKOW');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 5, 0, 5, '', false, 8, 0, '3pPMNXdLSvTo0jaEWvMgh9f4QmFCPMKQ');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 6, 0, 5, '', false, 6, 0, '3pPMNXdLSvTo0jaEWvMg-PGy');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'main', 7, 0, 5, '', false, 7, 0, '3pPMNXdLSvTo0jaEWvMgDTMw__7U');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 0, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 1, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 3, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 4, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 5, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 6, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('default', 'trial', 7, 5, 5, '0:2', false, 0, 0, '8bvN');
INSERT INTO public.memoryforge_clocks VALUES ('other', 'main', 2, 0, 0, '', false, 1, 0, 'S51Q');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 7, 0, 0, '', false, 3, 0, '3r2G5U4B0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 4, 0, 0, '', false, 8, 8, '1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 6, 0, 0, '', false, 12, 12, '1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 1, 0, 0, '', false, 10, 10, '1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 0, 0, 0, '', false, 11, 10, 'SIqq1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 7, 0, 0, '', false, 8, 7, 'U4tV1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 5, 0, 0, '', false, 9, 8, '2Da91GKc');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 0, 0, 0, '', false, 3, 0, '3r2G5U4B0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 2, 0, 0, '', false, 10, 9, 'o7Yu1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('guard', 'main', 3, 0, 0, '', false, 10, 7, 'o7YuacNdJqkf1GKc');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 1, 0, 0, '', false, 4, 0, '3r2G5U4BGp0U0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 2, 0, 0, '', false, 6, 5, '3r2G5U4BpDCT1p5A_nmp0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 3, 0, 0, '', false, 4, 0, '3r2G5U4B52Oa0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 4, 0, 0, '', false, 3, 0, '3r2G5U4B0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 5, 0, 0, '', false, 5, 0, '3r2G5U4Brx_9WNDN0jFh');
INSERT INTO public.memoryforge_clocks VALUES ('evidence', 'main', 6, 0, 0, '', false, 3, 0, '3r2G5U4B0jFh');
INSERT INTO public.memoryforge_commits VALUES ('a133a15558a69bedd699ca3b3a0595e6', 'be351b7e2c80d83c', '2026-12-29 17:28:35.235548+00');
INSERT INTO public.memoryforge_embedders VALUES (1, 'WordEmbeddings', 32, true);
INSERT INTO public.memoryforge_events VALUES ('default', 'd6f2610cbc10a7e35a97f88151f604d7', 0, 4611686018427387904, 0, false, false, 5, 2, 'worked', 'orders', '1', NULL, 1798565314377244, '{"call":"16cd9e70b9b9ea03e782011948cb8e56","args":{"since":"2026-01-05"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"3 orders","keyed":true,"untried_terms":{"2026-01-05":"new"},"untried_values":{"since":"new"},"situations":["last|lesson-12eca678a5a05159","last|lesson-12eca678a5a05159|"]}', 0, '2026-12-29 17:28:34.375768+00');
INSERT INTO public.memoryforge_events VALUES ('default', 'd9df85dbd0c8a92f197b4d1521f30fd1', 0, 4611686018427387904, 0, false, false, 3, 3, 'failed', 'orders', '1', 'lesson-12eca678a5a05159', 1798565314368053, '{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"invalid date","keyed":true,"untried_terms":{"05/01/2026":"new"},"untried_values":{"since":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"since":"2026-01-05"},"drop":[]},"fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","fixed_call":"16cd9e70b9b9ea03e782011948cb8e56"}', 0, '2026-12-29 17:28:34.353929+00');
INSERT INTO public.memoryforge_events VALUES ('default', '2383ebc5164447b29208acabb543aa39', 0, 4611686018427387904, 0, false, false, 1, 4, 'held', 'delete', '2', 'lesson-3262ede8b14938d0', 1798565314406157, '{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true}}', 1, '2026-12-29 17:28:34.406414+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '726468aca8f8477880cb6377e618f279', 0, 4611686018427387904, 0, false, false, 6, 2, 'worked', 'report', 'new', NULL, 1798565314488907, '{"call":"150b12e81bd2f80d93ce4e957814ac8d","args":{"pages":0},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"done","untried_terms":{"0":"failed literal"},"untried_values":{"pages":"new"},"situations":["last|lesson-46fbd4824743e6c5","last|lesson-46fbd4824743e6c5|"]}', 0.604106, '2026-12-29 17:28:34.487721+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '97f22759a4746236c1ef812caba161c7', 0, 4611686018427387904, 0, false, false, 6, 2, 'failed', 'report', 'new', 'lesson-46fbd4824743e6c5', 1798565314482471, '{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","error":"no pages","keyed":true,"untried_terms":{"0":"failed literal","true":"failed"},"untried_values":{"pages":"new","wide":"new"},"situations":["last|none","last|none|"],"fix":{"set":{},"drop":["wide"]},"fixed_by":"726468aca8f8477880cb6377e618f279","fixed_call":"150b12e81bd2f80d93ce4e957814ac8d"}', 1, '2026-12-29 17:28:34.479664+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '036530cbb808b68be832445381d62934', 0, 4611686018427387904, 0, false, false, 6, 3, 'tally', '', NULL, NULL, 1798502400000000, '{"counts":{"tools":{"report":{"lesson-46fbd4824743e6c5":{"failures":1}}}}}', NULL, '2026-12-29 00:00:00+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '871630dc25da3d4fd58d0b82704d3bcf', 0, 4611686018427387904, 0, false, false, 0, 3, 'pruned', '', NULL, NULL, 1798565314471770, '{"counted_by":"lesson-46fbd4824743e6c5","was":"failed"}', NULL, '2026-12-29 17:28:34.460872+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'b326c33339194bcaa9c084300b55a0b7', 0, 4611686018427387904, 0, false, false, 1, 4, 'worked', 'fetch', 'probe', NULL, 1798565314738420, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"output":"a page","untried_terms":{"1":"failed literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-29 17:28:34.72901+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '863c87e727d54b2f8d4a88e2e06de9fa', 0, 4611686018427387904, 0, false, false, 1, 4, 'retired', 'fetch', 'probing', 'lesson-ae4250796e343263', 1798565314711266, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","untried_terms":{"1":"new literal"},"untried_values":{"page":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:34.704173+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'c78b90f90161af7ebdc78a32205b338d', 0, 4611686018427387904, 0, false, false, 7, 4, 'probe', 'fetch', 'probe', 'lesson-ae4250796e343263', 1798565314724273, '{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"case_id":"863c87e727d54b2f8d4a88e2e06de9fa","passed":true}', 1, '2026-12-29 17:28:34.726019+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '66fa469c57664bf49d9eb756dffdabc4', 0, 4611686018427387904, 0, false, false, 4, 7, 'worked', 'export', 'retry', NULL, 1798565314767217, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","output":"done","situations":["last|lesson-6a63fdb85b5f89e2","last|lesson-6a63fdb85b5f89e2|"]}', 1, '2026-12-29 17:28:34.762342+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '6855dbb8a3eb4087ba5d457ed5802960', 0, 4611686018427387904, 0, false, false, 3, 4, 'retired', 'export', 'retry', 'lesson-6a63fdb85b5f89e2', 1798565314752312, '{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","error":"the disk is busy","situations":["last|none","last|none|"],"cleared_in_run":true}', 0, '2026-12-29 17:28:34.746354+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'c5d0fafbf909412f8ef58729b7f9edf0', 0, 4611686018427387904, 0, false, false, 7, 5, 'worked', 'search', 'fcfb878d44b049cdbf121e639a3c1cf7', NULL, 1798565314781426, '{"call":"4fb4db39c73797ae317f1a8bf5473ee2","args":{"query":"tea"},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"[]","bad_news":true,"untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:34.774123+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'eea551345a144e81bc3bcdbd6688cc5a', 0, 4611686018427387904, 0, false, false, 1, 5, 'doubtful', 'job', 'fcfb878d44b049cdbf121e639a3c1cf7', NULL, 1798565314800534, '{"call":"ab759bf0706369d0eb34589610f36a56","args":{"id":7},"task":"List the orders","task_key":"4ba48f93b93b2006f92a6ff597c4a081","output":"{\"id\": 7, \"status\": \"failed\"}","untried_terms":{"7":"new literal"},"untried_values":{"id":"new"},"situations":["last|none","last|none|","after|search"]}', 0, '2026-12-29 17:28:34.787098+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '22ef67d3931b47d0a08f8fed41b79a1a', 0, 4611686018427387904, 0, false, false, 5, 5, 'worked', 'log_in', 'd05be8c715b8429bbe9f7ac4ea263655', NULL, 1798565314824905, '{"call":"fc98bfb7806d6b7acd0b54de1896acd8","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"hello","situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:34.819962+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '67833188493d4ed588497fd552a45f37', 0, 4611686018427387904, 0, false, false, 1, 6, 'worked', 'mail', 'd05be8c715b8429bbe9f7ac4ea263655', NULL, 1798565314828079, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"no mail","situations":["last|lesson-bd6a61a1f79bc74b","last|lesson-bd6a61a1f79bc74b|","after|log_in"]}', 0, '2026-12-29 17:28:34.827239+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'cc2137d39102430daf1dd981eff2ed80', 0, 4611686018427387904, 0, false, false, 2, 4, 'failed', 'mail', 'd05be8c715b8429bbe9f7ac4ea263655', 'lesson-bd6a61a1f79bc74b', 1798565314815337, '{"call":"a80b3ed6a1120566b2f6691c87f6dd96","task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"HTTP 401","situations":["last|none","last|none|"],"step":{"tool":"log_in","program":"","subject":""},"fixed_by":"67833188493d4ed588497fd552a45f37","cleared_in_run":true}', 0, '2026-12-29 17:28:34.804571+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'f23e4e9835f2468fa8196bb890e777a7', 0, 4611686018427387904, 0, false, false, 1, 7, 'worked', 'find_v2', 'd05be8c715b8429bbe9f7ac4ea263655', NULL, 1798565314858151, '{"call":"1bd0b5252154ec45535a5968dfd42b1c","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","output":"found","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"]}', 0, '2026-12-29 17:28:34.850226+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '0bf547459ae940f5a309c65a2d0f3d5d', 0, 4611686018427387904, 0, false, false, 2, 6, 'failed', 'find', 'd05be8c715b8429bbe9f7ac4ea263655', 'lesson-3b34ac62c8b5b59b', 1798565314844181, '{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"task":"Read my mail","task_key":"ad720bf4201407cfcb5289e608df7f80","user":"3af9610ef86004bc","error":"Error: retired, use find_v2","untried_terms":{"tea":"new"},"untried_values":{"query":"new"},"situations":["last|none","last|none|","after|log_in","after|mail"],"instead":"find_v2","fixed_by":"f23e4e9835f2468fa8196bb890e777a7"}', 0, '2026-12-29 17:28:34.836653+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '4c2491c6cd4443c18ef5bb8ee5bc78cd', 0, 4611686018427387904, 0, false, false, 2, 7, 'worked', 'wrap', 'ccf80b8bbb684cd3a9374fffac5a283b', NULL, 1798565314880930, '{"call":"978c08f227c1037eb1bcb14281888ac2","args":{"paper":"gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","output":"wrapped","untried_terms":{"gold":"failed"},"untried_values":{"paper":"new"},"situations":["last|lesson-86e2a1b0793b3e39","last|lesson-86e2a1b0793b3e39|"]}', 0.54305, '2026-12-29 17:28:34.877978+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'aaad5ff544e5a0a0532a2b0079cc4034', 0, 4611686018427387904, 0, false, false, 7, 6, 'run_succeeded', '', 'ccf80b8bbb684cd3a9374fffac5a283b', NULL, 1798565314894512, '{"user":"3af9610ef86004bc","task":"Wrap the gift"}', NULL, '2026-12-29 17:28:34.89452+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '30e2dbb58ed14c59837d8b77368c8325', 0, 4611686018427387904, 0, false, false, 0, 9, 'failed', 'wrap', 'ccf80b8bbb684cd3a9374fffac5a283b', 'lesson-86e2a1b0793b3e39', 1798565314872627, '{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"task":"Wrap the gift","task_key":"e52ed5af18af8a18acb945a753b8e01f","user":"3af9610ef86004bc","error":"Error: paper must be lowercase","untried_terms":{"gold":"new"},"untried_values":{"paper":"new"},"situations":["last|none","last|none|"],"fix":{"set":{"paper":"gold"},"drop":[]},"fixed_by":"4c2491c6cd4443c18ef5bb8ee5bc78cd","fixed_call":"978c08f227c1037eb1bcb14281888ac2","confirmed":true}', 0, '2026-12-29 17:28:34.865472+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'be0ca0ddf6d043378d91f7c0f07d81bd', 0, 4611686018427387904, 0, false, false, 6, 8, 'worked', 'refund', 'e9f9c84cb17d4a6689497280b32a09ff', NULL, 1798565314925119, '{"call":"442c7fd7e20dae20d9c0c020b5cecba7","args":{"amount":5},"task":"Refund the gift","task_key":"8189f5dd5a183ca94056c47cf9d9f9b6","user":"3af9610ef86004bc","output":"refunded","untried_terms":{"5":"new literal"},"untried_values":{"amount":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:34.903492+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'fd0313628cf11763d5bfbe27856e57d1', 0, 4611686018427387904, 0, false, false, 1, 9, 'run_failed', '(comments) 3af9610ef86004bc', 'e9f9c84cb17d4a6689497280b32a09ff', NULL, 1798565314929021, '{"user":"3af9610ef86004bc","task":"Refund the gift","comment":"That was too little.","reflected":true}', NULL, '2026-12-29 17:28:34.929028+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'b429d94407f1201f1c7cb6b792355edd', 0, 4611686018427387904, 0, false, false, 3, 8, 'advised', 'deploy', 'd3b775c28d5b4ef1b17a14b45d587601', 'lesson-950f7bad644abce7', 1798565315073168, '{"rule":"eb37c3a3e52d"}', NULL, '2026-12-29 17:28:35.073176+00');
INSERT INTO public.memoryforge_events VALUES ('guard', '7d8e7ad9ca8ab31da2d46181be07d1fa', 0, 4611686018427387904, 0, false, false, 3, 9, 'held', 'deploy', 'd3b775c28d5b4ef1b17a14b45d587601', 'lesson-950f7bad644abce7', 1798565315092484, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"282bb80008ca03fc3bc3c5f6009f95e1"}', 1, '2026-12-29 17:28:35.092953+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'a57cc372c5e068be96ff6c7be49c287b', 0, 4611686018427387904, 0, false, false, 5, 9, 'observed', 'deploy', '4337c4105cba4872b635383537b6f0d1', 'lesson-950f7bad644abce7', 1798565315124142, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"proposal":"a673fd477324468fa811021d6e56112d"}', 1, '2026-12-29 17:28:35.126127+00');
INSERT INTO public.memoryforge_events VALUES ('guard', 'e57f476037cf0a09f1201d1ee0a15fce', 0, 4611686018427387904, 0, false, false, 3, 10, 'failed', 'deploy', '4337c4105cba4872b635383537b6f0d1', 'lesson-c1f31145f78507a8', 1798565315136988, '{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"task":"Deploy","task_key":"6aaa905598815bb13d91cf6adbfac62e","error":"unsupported strategy ''sync''","keyed":true,"untried_terms":{"sync":"new"},"untried_values":{"strategy":"new"},"situations":["last|none","last|none|"]}', 1, '2026-12-29 17:28:35.133731+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '975cd46c2e8a5c2e5c1044af0ab47fc2', 0, 4611686018427387904, 0, false, false, 5, 2, 'observed', 'weather', '9271941142214151bbdcd103c4efc630', 'lesson-afdf91c58c3c2472', 1798565315162665, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"4c680bbbcfd2d0e512fc5b6f971073fb"}', 1, '2026-12-29 17:28:35.162903+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '517597e9eb430d9dec53362512dc61d1', 0, 4611686018427387904, 0, false, false, 2, 3, 'guarded', '', 'dcbfe1e1337941f88d65da54dca0ec8e', NULL, 1798565315175204, '{"user":"3af9610ef86004bc","holdout":1e-09}', NULL, '2026-12-29 17:28:35.175204+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '7ddcaed00a91ac0a0b32bd502a49831c', 0, 4611686018427387904, 0, false, false, 2, 4, 'held', 'weather', 'dcbfe1e1337941f88d65da54dca0ec8e', 'lesson-afdf91c58c3c2472', 1798565315181014, '{"call":"27b9cc9aab12c848d1bc56549de53a15","args":{"city":"Oslo"},"user":"3af9610ef86004bc","proposal":"1459626a844a97384075581bcf003bfa"}', 1, '2026-12-29 17:28:35.181226+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'dd868a5f244147f6a8a3d825c631a83c', 0, 4611686018427387904, 0, false, false, 5, 3, 'worked', 'count', 'dcbfe1e1337941f88d65da54dca0ec8e', NULL, 1798565315192939, '{"call":"a6eeb0abf05a19cb4d2521e78e5fc9dd","args":{"shelf":1},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","user":"3af9610ef86004bc","output":"7","situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:35.186954+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'd24865d67e6f4219a71fddc23fdea4ed', 0, 4611686018427387904, 0, false, false, 3, 2, 'worked', 'count', 'b24c40ff8e6a4c0fba7d68a7f88c5755', NULL, 1798565315196163, '{"call":"ad0dc5cdafbea6e3d7a3458348bb1baf","args":{"shelf":2},"task":"Count the stock","task_key":"f7550cd9f68bb56bc22715e7fb4e6e23","output":"9","untried_terms":{"2":"new literal"},"untried_values":{"shelf":"new"},"situations":["last|none","last|none|"]}', 0, '2026-12-29 17:28:35.194943+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', 'b3b643261abb720ea62fbef42bbb9f9d', 0, 4611686018427387904, 0, false, false, 1, 3, 'held_out', '', '9271941142214151bbdcd103c4efc630', NULL, 1798565315152859, '{"user":"3af9610ef86004bc","holdout":1.0,"totals":{"worked":1}}', NULL, '2026-12-29 17:28:35.152859+00');
INSERT INTO public.memoryforge_events VALUES ('evidence', '036530cbb808b68be832445381d62934', 0, 4611686018427387904, 0, false, false, 6, 2, 'tally', '', NULL, NULL, 1798502400000000, '{"counts":{"tools":{"count":{"":{"worked":1}}}}}', NULL, '2026-12-29 00:00:00+00');
INSERT INTO public.memoryforge_links VALUES ('default', '9f3033d468b7fc37abed635a01ae4434', 0, 4611686018427387904, 0, false, false, 1, 1, 'kettle', 'tea', 'spoiled');
INSERT INTO public.memoryforge_memories VALUES ('default', 'kettle', 0, 4611686018427387904, 0, false, false, 4, 1, 'episodic', 'The kettle broke', '{}', '{}', NULL, 'c94fa59942482a32d06b27d48b341668', 'the kettl break', 0.5, '2026-01-05 09:30:00+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'brew', 0, 4611686018427387904, 0, false, false, 7, 2, 'procedural', 'Brew', '{}', '{}', '{"successes":1,"failures":0,"reports":["8iB6Uqth"],"steps":["boil","steep"]}', 'd30ec2bf41360719359cc4fe6d1ebd7f', 'brew boil steep', 0.6666666666666666, '2026-12-29 17:28:34.319288+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'dfdbe100ea47a3842c7bcd15f7868061', 0, 4611686018427387904, 0, false, false, 1, 2, 'semantic', 'The port is 7001', '{}', '{}', NULL, '7e8b503c4b6195dccf87d745360b593b', 'the port is h3e963aaf3ef2', 0.5, '2026-12-29 17:28:34.332147+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017985653143415819688882290000000', 0, 4611686018427387904, 0, false, false, 5, 1, 'message', 'user: Deploy', '{"session_id":"chat","role":"user"}', '{"role": "user", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"human\",\"data\":{\"content\":\"Deploy\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"human\",\"name\":null,\"id\":\"1\"}}"}', 'caa105012a5a4d9baabb4f71a8b2ef32', 'user deploy', 0.5, '2026-12-29 17:28:34.341581+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'message-6389215592197695080894383512456543085100017985653143415819688882290000001', 0, 4611686018427387904, 0, false, false, 3, 1, 'message', 'assistant: ', '{"session_id":"chat","role":"assistant"}', '{"role": "assistant", "session_id": "chat"}', '{"format":"langchain","body":"{\"type\":\"ai\",\"data\":{\"content\":\"\",\"additional_kwargs\":{},\"response_metadata\":{},\"type\":\"ai\",\"name\":null,\"id\":\"2\",\"tool_calls\":[{\"name\":\"t\",\"args\":{},\"id\":\"c\",\"type\":\"tool_call\"}],\"invalid_tool_calls\":[],\"usage_metadata\":null}}"}', '89dd56d1536ab25a3e7aa31c6259e6f0', 'assist', 0.5, '2026-12-29 17:28:34.341581+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'item-1275894915012831466484068615321373244822863731499066593666504', 0, 4611686018427387904, 0, false, false, 6, 1, 'item', '["users", "ann"]', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', '{"created_at":"2026-12-29T17:28:34.349685+00:00","ttl":null,"passages":1}', '5c1a19af7b3ea2d40a5cdd27a6f15542', 'user ann', 0.5, '2026-12-29 17:28:34.349685+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'passage-12758949150128314664840686153213732448228637314990665936665040', 0, 4611686018427387904, 0, false, false, 0, 1, 'passage', '{"value": "kg"}', '{"labels":{"0":"users","1":"ann"},"key":"unit","value":{"value":"kg"}}', '{"key": "unit", "value": {"value": "kg"}, "labels": {"0": "users", "1": "ann"}}', NULL, 'fa2475caa1eb2981c9b60498a3783316', 'valu kg', 0.5, '2026-12-29 17:28:34.349685+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-12eca678a5a05159', 0, 4611686018427387904, 0, false, false, 4, 3, 'failure', 'orders failed with since="05/01/2026". It worked with since="2026-01-05".
Error: invalid date
Task: List the orders', '{"tool":"orders"}', '{"tool": "orders"}', '{"tool":"orders","failures":1,"retirements":0,"cases":[{"call":"4fdedb2d2d79be88ca78c462332b17ee","args":{"since":"05/01/2026"},"error":"invalid date","task":"List the orders","at":"2026-12-29T17:28:34.353929+00:00","fix":{"set":{"since":"2026-01-05"},"drop":[]},"step":null,"instead":null,"outcome_id":"d9df85dbd0c8a92f197b4d1521f30fd1","fixed_by":"d6f2610cbc10a7e35a97f88151f604d7","retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', 'a5a2224d32d8d714038c4040e082be7d', 'order fail with sinc h8b13eb721404 hd338f9888b55 hecd56bd9531a hd392189c1c60 it work with sinc hc5456aa26080 hd392189c1c60 hecd56bd9531a hd338f9888b55 error invalid date task list the order', 0.6666666666666666, '2026-12-29 17:28:34.353929+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'lesson-3262ede8b14938d0', 0, 4611686018427387904, 0, false, false, 5, 3, 'failure', 'Never force.', '{"tool":"delete"}', '{"tool": "delete"}', '{"tool":"delete","failures":0,"retirements":0,"cases":[{"call":"9c0a9d79903b7fb522624625bffa314c","args":{"force":true},"error":"","task":"","at":"2026-12-29T17:28:34.386582+00:00","fix":{"set":{"force":false},"drop":[]},"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Never force.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '857f8115ee4708c609b1453c0eff6b41', 'never forc', 1, '2026-12-29 17:28:34.386582+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 2, 0, false, false, 1, 3, 'semantic', 'A mistake', '{}', '{}', NULL, '19f5c7366a06b2418b0fabb8b836e14b', 'a mistak', 0.5, '2026-12-29 17:28:34.335557+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'mistake', 0, 4611686018427387904, 2, true, false, 1, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 0, 4611686018427387904, 0, false, true, 2, 1, 'semantic', 'We bought green tea 绿茶', '{"z":1.0,"a":[null,{"é":1152921504606846977}]}', '{"a": [null, {"é": 1152921504606846977}], "z": 1}', NULL, 'f025803454f93655ceb9df42eb81a848', 'we buy green tea h38cfae349790 hdeeafe81c3e2 h5bc0d5280dc1', 0.5, '2026-12-29 17:28:34.254238+00', '3026-05-01 17:28:34.254238+00', DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('default', 'tea', 5, 4611686018427387904, 5, false, false, 2, 1, 'semantic', 'We bought coffee', '{}', '{}', NULL, '32cfa7b687f8084b12f904545509174e', 'we buy coffe', 0.5, '2026-12-29 17:28:34.441119+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('other', 'tea', 0, 4611686018427387904, 0, false, false, 2, 1, 'semantic', 'Rice', '{}', '{}', NULL, 'fc75ce67f8962f962cdf0e8739ea65e4', 'rice', 0.5, '2026-12-29 17:28:34.453718+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-46fbd4824743e6c5', 0, 4611686018427387904, 0, false, false, 4, 6, 'failure', 'report failed with wide=true. It worked without wide.
Error: no pages
Task: List the orders', '{"tool":"report"}', '{"tool": "report"}', '{"tool":"report","failures":2,"retirements":0,"cases":[{"call":"4c34506a696990950cd635fddb2d7c7b","args":{"pages":0,"wide":true},"error":"no pages","task":"List the orders","at":"2026-12-29T17:28:34.479664+00:00","fix":{"set":{},"drop":["wide"]},"step":null,"instead":null,"outcome_id":"97f22759a4746236c1ef812caba161c7","fixed_by":"726468aca8f8477880cb6377e618f279","retired":false,"taught":null,"reflection":"It cannot be wide.","user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["List the orders"]}', '049740567e56d28b7badc4a54ebe9e3e', 'report fail with wide true it work without wide error no page task list the order', 0.75, '2026-12-29 17:28:34.460872+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ae4250796e343263', 0, 4611686018427387904, 0, false, false, 0, 6, 'failure', 'fetch(page=1) failed, and no fix is known.
Error: the gate is shut', '{"tool":"fetch"}', '{"tool": "fetch"}', '{"tool":"fetch","failures":1,"retirements":1,"cases":[{"call":"91f22070b569c224b3357f89f670beee","args":{"page":1},"error":"the gate is shut","task":"","at":"2026-12-29T17:28:34.704173+00:00","fix":null,"step":null,"instead":null,"outcome_id":"863c87e727d54b2f8d4a88e2e06de9fa","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'e3355971673cf71249e7dcf6434f004a', 'fetch page hebbc39aaf008 fail and no fix is know error the gate is shut', 0.3333333333333333, '2026-12-29 17:28:34.704173+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-6a63fdb85b5f89e2', 0, 4611686018427387904, 0, false, false, 5, 4, 'failure', 'export() failed, and no fix is known.
Error: the disk is busy', '{"tool":"export"}', '{"tool": "export"}', '{"tool":"export","failures":1,"retirements":1,"cases":[{"call":"ded7dd8d9cb4b4ebd506e15ca46bb6ab","args":{},"error":"the disk is busy","task":"","at":"2026-12-29T17:28:34.746354+00:00","fix":null,"step":null,"instead":null,"outcome_id":"6855dbb8a3eb4087ba5d457ed5802960","fixed_by":null,"retired":true,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'f62f15e46c4688d490172eda48a4f0af', 'export fail and no fix is know error the disk is busi', 0.3333333333333333, '2026-12-29 17:28:34.746354+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-bd6a61a1f79bc74b', 0, 4611686018427387904, 0, false, false, 3, 6, 'failure', 'mail() failed. It worked after log_in.
Error: HTTP 401
Task: Read my mail', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":1,"retirements":0,"cases":[{"call":"a80b3ed6a1120566b2f6691c87f6dd96","args":{},"error":"HTTP 401","task":"Read my mail","at":"2026-12-29T17:28:34.804571+00:00","fix":null,"step":{"tool":"log_in","program":"","subject":""},"instead":null,"outcome_id":"cc2137d39102430daf1dd981eff2ed80","fixed_by":"67833188493d4ed588497fd552a45f37","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '2d1b5d5d886fd890aed735116e95bc58', 'mail fail it work after h8062bbe43b4c log in error http h452a882e6f43 task read my mail', 0.6666666666666666, '2026-12-29 17:28:34.804571+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-3b34ac62c8b5b59b', 0, 4611686018427387904, 0, false, false, 5, 7, 'failure', 'find(query="tea") failed. It worked with find_v2 instead.
Error: Error: retired, use find_v2
Task: Read my mail', '{"tool":"find"}', '{"tool": "find"}', '{"tool":"find","failures":1,"retirements":0,"cases":[{"call":"5e56e7a6ecb5936404edb469f6f14b87","args":{"query":"tea"},"error":"Error: retired, use find_v2","task":"Read my mail","at":"2026-12-29T17:28:34.836653+00:00","fix":null,"step":null,"instead":"find_v2","outcome_id":"0bf547459ae940f5a309c65a2d0f3d5d","fixed_by":"f23e4e9835f2468fa8196bb890e777a7","retired":false,"taught":null,"reflection":null,"user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Read my mail"]}', '6851ea9a7f4866df30b50219fb1870fe', 'find queri tea fail it work with ha83a2f73c0df find v2 instead error error retir use ha83a2f73c0df find v2 task read my mail', 0.6666666666666666, '2026-12-29 17:28:34.836653+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-86e2a1b0793b3e39', 0, 4611686018427387904, 0, false, false, 6, 9, 'failure', 'wrap failed with paper="Gold". It worked with paper="gold".
Error: Error: paper must be lowercase
Task: Wrap the gift', '{"tool":"wrap"}', '{"tool": "wrap"}', '{"tool":"wrap","failures":1,"retirements":0,"cases":[{"call":"43f89f2691be713da8f5038f5549c23e","args":{"paper":"Gold"},"error":"Error: paper must be lowercase","task":"Wrap the gift","at":"2026-12-29T17:28:34.865472+00:00","fix":{"set":{"paper":"gold"},"drop":[]},"step":null,"instead":null,"outcome_id":"30e2dbb58ed14c59837d8b77368c8325","fixed_by":"4c2491c6cd4443c18ef5bb8ee5bc78cd","retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":true,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Wrap the gift"]}', 'ad66c54707ef4717f39b174cb3bf9222', 'wrap fail with paper gold it work with paper gold error error paper must be lowercas task wrap the gift', 0.6666666666666666, '2026-12-29 17:28:34.865472+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-fe0088cdcb92f072', 0, 4611686018427387904, 0, false, false, 6, 10, 'failure', 'A run with refund(amount=5) went wrong.
Task: Refund the gift', '{"tool":"refund"}', '{"tool": "refund"}', '{"tool":"refund","failures":1,"retirements":0,"cases":[{"call":"fd0313628cf11763d5bfbe27856e57d1","args":{"amount":5},"error":"","task":"Refund the gift","at":"2026-12-29T17:28:34.903492+00:00","fix":null,"step":null,"instead":null,"outcome_id":"be0ca0ddf6d043378d91f7c0f07d81bd","fixed_by":null,"retired":false,"taught":null,"reflection":"In refund, give amount in cents.","user":"3af9610ef86004bc","tags":{},"confirmed":false,"comment":"That was too little.","file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Refund the gift"]}', 'd5766ab26934160689a45401f04297bb', 'a run with refund amount he23fff5853e7 go wrong task refund the gift', 0.6666666666666666, '2026-12-29 17:28:34.929028+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-1886179b0ebf1295', 0, 4611686018427387904, 0, false, false, 2, 8, 'failure', 'pay says: "amount must be an integer".', '{"tool":"pay"}', '{"tool": "pay"}', '{"tool":"pay","failures":1,"retirements":0,"cases":[{"call":"824c015404233518837e444f6557feaf","args":{},"error":"","task":"","at":"2026-12-29T17:28:34.955065+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"(erased)","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":{"text":"pay says: \"amount must be an integer\".","composed":"","arguments":["amount"],"many":false}}],"tasks":[]}', '575347cd621991c38c9a74d7e2a9326e', 'pay say amount must be an integ', 0.6666666666666666, '2026-12-29 17:28:34.955065+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-ec744441ff00dc1f', 0, 4611686018427387904, 0, false, false, 0, 11, 'failure', 'That password is old.', '{"tool":"login"}', '{"tool": "login"}', '{"tool":"login","failures":0,"retirements":0,"cases":[{"call":"3d5836d0bca6a2098e857040be9f7174","args":{"password":"[REDACTED]"},"error":"","task":"","at":"2026-12-29T17:28:35.032563+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"That password is old.","reflection":null,"user":"","tags":{"password":"bfacc4c0"},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '442ede22ed2d63569a3df1ec9ace7e2a', 'that password is old', 1, '2026-12-29 17:28:35.032563+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-950f7bad644abce7', 0, 4611686018427387904, 0, false, false, 7, 8, 'failure', 'Go async.', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":0,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"","task":"","at":"2026-12-29T17:28:35.042757+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Go async.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', 'eb37c3a3e52d5a82f050a89d3b1bb0ca', 'go async', 1, '2026-12-29 17:28:35.042757+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('guard', 'lesson-c1f31145f78507a8', 0, 4611686018427387904, 0, false, false, 2, 10, 'failure', 'deploy(strategy="sync") failed, and no fix is known.
Error: unsupported strategy ''sync''
Task: Deploy', '{"tool":"deploy"}', '{"tool": "deploy"}', '{"tool":"deploy","failures":1,"retirements":0,"cases":[{"call":"716a03f9e3ed824bf779b14d6ae3ccf9","args":{"strategy":"sync"},"error":"unsupported strategy ''sync''","task":"Deploy","at":"2026-12-29T17:28:35.133731+00:00","fix":null,"step":null,"instead":null,"outcome_id":"e57f476037cf0a09f1201d1ee0a15fce","fixed_by":null,"retired":false,"taught":null,"reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"","advice_only":false,"given":[],"untrusted":false,"kept":null}],"tasks":["Deploy"]}', '5d73d0ac81a79b177450fdc314ca508c', 'deploy strategi sync fail and no fix is know error unsupport strategi sync task deploy', 0.6666666666666666, '2026-12-29 17:28:35.133731+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-afdf91c58c3c2472', 0, 4611686018427387904, 0, false, false, 7, 1, 'failure', 'Name the argument town, not city.', '{"tool":"weather"}', '{"tool": "weather"}', '{"tool":"weather","failures":0,"retirements":0,"cases":[{"call":"31b84e59615183a849b94d1a2a5bfde4","args":{},"error":"","task":"","at":"2026-12-29T17:28:35.146642+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Name the argument town, not city.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":false,"given":["city"],"untrusted":true,"kept":null}],"tasks":[]}', 'dcd58acbb135220c116d3ebf4e2975a5', 'name the argument town not citi', 1, '2026-12-29 17:28:35.146642+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_memories VALUES ('evidence', 'lesson-bad50de7e53d51a0', 0, 4611686018427387904, 0, false, false, 0, 1, 'failure', 'Sign every mail.', '{"tool":"mail"}', '{"tool": "mail"}', '{"tool":"mail","failures":0,"retirements":0,"cases":[{"call":"2e382b550520a09815241391c96d72d6","args":{},"error":"","task":"","at":"2026-12-29T17:28:35.146930+00:00","fix":null,"step":null,"instead":null,"outcome_id":null,"fixed_by":null,"retired":false,"taught":"Sign every mail.","reflection":null,"user":"","tags":{},"confirmed":false,"comment":null,"file":"rules.toml","advice_only":true,"given":[],"untrusted":false,"kept":null}],"tasks":[]}', '7055b08df33d32edc74b322a450b0ded', 'sign everi mail', 1, '2026-12-29 17:28:35.14693+00', NULL, DEFAULT, NULL, NULL, NULL, NULL);
INSERT INTO public.memoryforge_migrations VALUES (1, '2026-12-29 17:28:34.241729+00');
INSERT INTO public.memoryforge_migrations VALUES (2, '2026-12-29 17:28:34.253225+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'before', 2, true, 'main', '19e72443cf6b9b32', '2026-12-29 17:28:34.415492+00');
INSERT INTO public.memoryforge_names VALUES ('default', 'trial', 5, false, 'main', 'a97c61b70c7ff2a0', '2026-12-29 17:28:34.43465+00');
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
