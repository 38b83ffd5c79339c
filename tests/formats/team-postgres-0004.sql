SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
ALTER TYPE public.procrastinate_job_event_type OWNER TO postgres;
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
ALTER TYPE public.procrastinate_job_status OWNER TO postgres;
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
ALTER TYPE public.procrastinate_job_to_defer_v1 OWNER TO postgres;
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
ALTER FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
ALTER FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
ALTER FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) OWNER TO postgres;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
ALTER TABLE public.procrastinate_jobs OWNER TO postgres;
COMMENT ON TABLE public.procrastinate_jobs IS '03.04.00_50_post_add_retry_failed_job_procedure';
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
ALTER FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
ALTER FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_notify_queue_abort_job_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_notify_queue_job_inserted_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
ALTER FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
ALTER FUNCTION public.procrastinate_register_worker_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
ALTER FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
ALTER FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
ALTER FUNCTION public.procrastinate_trigger_function_status_events_update_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
ALTER FUNCTION public.procrastinate_unlink_periodic_defers_v1() OWNER TO postgres;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
ALTER FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) OWNER TO postgres;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
ALTER FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) OWNER TO postgres;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE public.alembic_version OWNER TO postgres;
CREATE TABLE public.audit (
    key bigint NOT NULL,
    project text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    who text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL,
    detail bytea NOT NULL
);
ALTER TABLE public.audit OWNER TO postgres;
CREATE SEQUENCE public.audit_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.audit_key_seq OWNER TO postgres;
ALTER SEQUENCE public.audit_key_seq OWNED BY public.audit.key;
CREATE TABLE public.drafts (
    run bigint NOT NULL,
    extent bigint NOT NULL,
    at double precision NOT NULL
);
ALTER TABLE public.drafts OWNER TO postgres;
CREATE TABLE public.facets (
    run bigint NOT NULL,
    kind text NOT NULL,
    digest bigint NOT NULL
);
ALTER TABLE public.facets OWNER TO postgres;
CREATE TABLE public.job_trials (
    job text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    at double precision NOT NULL,
    document bytea NOT NULL
);
ALTER TABLE public.job_trials OWNER TO postgres;
CREATE TABLE public.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    version integer NOT NULL,
    priority integer NOT NULL,
    submitted_at double precision NOT NULL,
    submitted_by text NOT NULL COLLATE pg_catalog."C",
    needs bytea NOT NULL,
    ticket bigint,
    waits_for text COLLATE pg_catalog."C",
    worker bigint,
    worker_name text COLLATE pg_catalog."C",
    lease text,
    attempts integer NOT NULL,
    losses integer NOT NULL,
    may_write boolean NOT NULL,
    cancelling boolean NOT NULL,
    talk bytea NOT NULL,
    document bytea NOT NULL,
    result bytea NOT NULL
);
ALTER TABLE public.jobs OWNER TO postgres;
CREATE TABLE public.labels (
    run bigint NOT NULL,
    step text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    value bytea NOT NULL,
    at double precision NOT NULL
);
ALTER TABLE public.labels OWNER TO postgres;
CREATE TABLE public.model_limits (
    project text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    jobs integer NOT NULL
);
ALTER TABLE public.model_limits OWNER TO postgres;
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
ALTER TABLE public.procrastinate_events OWNER TO postgres;
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.procrastinate_events_id_seq OWNER TO postgres;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.procrastinate_jobs_id_seq OWNER TO postgres;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
ALTER TABLE public.procrastinate_periodic_defers OWNER TO postgres;
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.procrastinate_periodic_defers_id_seq OWNER TO postgres;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers OWNER TO postgres;
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.projects (
    name text NOT NULL COLLATE pg_catalog."C",
    keep_days integer
);
ALTER TABLE public.projects OWNER TO postgres;
CREATE TABLE public.runs (
    key bigint NOT NULL,
    project text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    status text,
    at double precision NOT NULL,
    session text COLLATE pg_catalog."C",
    "user" text COLLATE pg_catalog."C",
    parent_run text COLLATE pg_catalog."C",
    summary bytea
);
ALTER TABLE public.runs OWNER TO postgres;
CREATE SEQUENCE public.runs_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.runs_key_seq OWNER TO postgres;
ALTER SEQUENCE public.runs_key_seq OWNED BY public.runs.key;
CREATE TABLE public.search (
    key bigint NOT NULL,
    run bigint NOT NULL,
    sieve bytea NOT NULL,
    words text NOT NULL,
    terms tsvector NOT NULL
)
WITH (toast_tuple_target='128');
ALTER TABLE ONLY public.search ALTER COLUMN sieve SET STORAGE MAIN;
ALTER TABLE public.search OWNER TO postgres;
CREATE SEQUENCE public.search_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.search_key_seq OWNER TO postgres;
ALTER SEQUENCE public.search_key_seq OWNED BY public.search.key;
CREATE TABLE public.segments (
    run bigint NOT NULL,
    writer text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    size bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE public.segments OWNER TO postgres;
CREATE TABLE public.spans (
    run bigint NOT NULL,
    digest bytea NOT NULL,
    at double precision NOT NULL,
    size bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE public.spans OWNER TO postgres;
CREATE TABLE public.steps (
    run bigint NOT NULL,
    n integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C",
    duration_ms double precision,
    input_tokens bigint,
    output_tokens bigint,
    cost_usd double precision,
    context_limit bigint
);
ALTER TABLE public.steps OWNER TO postgres;
CREATE TABLE public.texts (
    key bigint NOT NULL,
    run bigint NOT NULL,
    words bytea NOT NULL
);
ALTER TABLE public.texts OWNER TO postgres;
CREATE SEQUENCE public.texts_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.texts_key_seq OWNER TO postgres;
ALTER SEQUENCE public.texts_key_seq OWNED BY public.texts.key;
CREATE TABLE public.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    project text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    created_at double precision NOT NULL,
    revoked_at double precision
);
ALTER TABLE public.tokens OWNER TO postgres;
CREATE TABLE public.uploads (
    project text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    at double precision NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE public.uploads OWNER TO postgres;
CREATE TABLE public.workers (
    id bigint NOT NULL,
    project text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    offers bytea NOT NULL
);
ALTER TABLE public.workers OWNER TO postgres;
ALTER TABLE ONLY public.audit ALTER COLUMN key SET DEFAULT nextval('public.audit_key_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN key SET DEFAULT nextval('public.runs_key_seq'::regclass);
ALTER TABLE ONLY public.search ALTER COLUMN key SET DEFAULT nextval('public.search_key_seq'::regclass);
ALTER TABLE ONLY public.texts ALTER COLUMN key SET DEFAULT nextval('public.texts_key_seq'::regclass);
COPY public.alembic_version (version_num) FROM stdin;
0004
\.
COPY public.audit (key, project, at, who, action, detail) FROM stdin;
1	shop	1798224745.6991634	a test	token.create	\\x7b22746f6b656e223a226364613431396132222c22726f6c65223a2261646d696e222c226e616d65223a22227d
2	other	1798224745.7530951	a test	token.create	\\x7b22746f6b656e223a223666663930636535222c22726f6c65223a22726561646572222c226e616d65223a22227d
3	shop	1798224746.504582	cda419a2	token.create	\\x7b22746f6b656e223a223766333739383031222c22726f6c65223a22726561646572222c226e616d65223a22726561646572227d
4	shop	1798224746.5538764	cda419a2	token.create	\\x7b22746f6b656e223a226164306264636134222c22726f6c65223a22777269746572222c226e616d65223a227265766f6b6564227d
5	shop	1798224748.4720263	cda419a2	token.revoke	\\x7b22746f6b656e223a226164306264636134227d
6	shop	1798224752.1065774	cda419a2	delete	\\x7b2272756e73223a5b22646531653765643030303031225d7d
7	shop	1798224752.3617766	cda419a2	retention	\\x7b2264617973223a33363530307d
8	shop	1798224754.5410306	cda419a2	job.limit	\\x7b226d6f64656c223a226770742d346f222c226a6f6273223a347d
9	shop	1798224758.206657	cda419a2	job.submit	\\x7b226a6f62223a22346434363763383538383365222c2272756e223a22333163323439383662323361222c226b696e64223a22666f726b222c227072696f72697479223a302c22616c6c6f77223a5b5d7d
10	shop	1798224758.8720086	cda419a2	export	\\x7b2272756e223a22333163323439383662323361227d
11	shop	1798224765.7619271	cda419a2	job.submit	\\x7b226a6f62223a22386464306266303836663463222c2272756e223a22333163323439383662323361222c226b696e64223a22666f726b222c227072696f72697479223a302c22616c6c6f77223a5b5d7d
\.
COPY public.drafts (run, extent, at) FROM stdin;
6	2	1798224751.1299899
\.
COPY public.facets (run, kind, digest) FROM stdin;
3	tag	4904101542166120699
1	tag	977215838814927147
3	tag	6137914978974958978
1	tag	4904101542166120699
1	label	599149406356987198
1	label	-821564582786356252
1	tag	5749186466063198117
1	label	2527321855497642701
3	tool	-8339259448642623100
3	tool	8613663502910835280
3	model	2920865875547341122
1	label	5070612272317321779
1	model	2920865875547341122
1	tool	-8339259448642623100
1	tag	6137914978974958978
1	tool	8613663502910835280
6	tag	6014620322316246598
4	tool	7447108977567851102
4	label	689800994248798017
4	tool	-5628615810470162860
4	tag	2993586900970448857
6	model	2920865875547341122
4	label	2483585317082935645
6	tag	4904101542166120699
4	tool	-1769206404077380401
4	tool	-7716246260711646982
4	tag	977215838814927147
4	tool	-7255739544303329004
4	model	2920865875547341122
6	tool	7447108977567851102
4	tag	1446024407499778481
4	tag	4904101542166120699
8	tag	5749186466063198117
8	label	4186466214659648749
8	tag	977215838814927147
8	tag	6137914978974958978
8	model	2920865875547341122
8	tool	-8339259448642623100
8	tool	8613663502910835280
8	label	2804045920143389487
8	label	-725027406305878732
8	label	-7364749752778949157
8	tag	4904101542166120699
9	label	2804045920143389487
9	label	-725027406305878732
9	tag	5749186466063198117
9	tag	4904101542166120699
9	tool	-8339259448642623100
9	tag	6137914978974958978
9	tool	8613663502910835280
9	tag	977215838814927147
9	label	-7364749752778949157
9	model	2920865875547341122
9	label	4186466214659648749
\.
COPY public.job_trials (job, number, run, at, document) FROM stdin;
4d467c85883e	1	5fde3868bafd	1798224762.7820117	\\x7b2272756e223a22356664653338363862616664222c22696e646578223a312c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d
4d467c85883e	0	0060eb2e5951	1798224762.9601982	\\x7b2272756e223a22303036306562326535393531222c22696e646578223a302c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d
\.
COPY public.jobs (id, project, run, status, version, priority, submitted_at, submitted_by, needs, ticket, waits_for, worker, worker_name, lease, attempts, losses, may_write, cancelling, talk, document, result) FROM stdin;
4d467c85883e	shop	31c24986b23a	done	7	0	1798224758.1639366	cda419a2	\\x7b226e616d65223a226167656e742e7079222c2274616773223a7b22656e76223a2270726f64227d2c226d6f64656c73223a5b226770742d346f225d2c227065726d697473223a5b5d2c22686f6d65223a22373732333331363432313731343435333236352f3136343234227d	\N	\N	\N	staging-1	\N	1	0	f	f	\\x7b227175657374696f6e73223a307d	\\x7b226964223a22346434363763383538383365222c2276657273696f6e223a312c22737461747573223a22717565756564222c2273706563223a7b226b696e64223a22666f726b222c2272756e223a22333163323439383662323361222c22666f726b223a7b226174223a226d6f64656c2332222c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c2c2261726773223a6e756c6c2c227374617465223a5b5d2c227265706c79223a6e756c6c2c22696e707574223a6e756c6c2c2273797374656d223a6e756c6c2c226465736372696265223a5b5d2c22736574223a5b5d2c226d6f64656c223a6e756c6c2c22626173655f75726c223a6e756c6c2c226469616c656374223a6e756c6c2c226b65795f656e76223a6e756c6c2c22616c6c6f77223a5b5d2c22726572756e223a5b5d2c2273747562223a5b5d2c226f6e6c795f73746570223a66616c73652c2270726f6772616d223a5b5d7d2c22747269616c73223a322c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c226a75646765223a6e756c6c2c22626173656c696e65223a66616c73652c227377656570223a5b5d2c2270657274757262223a5b5d2c226d61785f636f7374223a6e756c6c2c22627564676574223a34302c22706172616c6c656c223a342c2261736b223a66616c73657d2c22636f6d6d616e64223a22706c617968656164206a6f627320666f726b20333163323439383662323361202d2d617420276d6f64656c233227202d6e2032202d2d636865636b205c2227686172626f75722720696e206f75747075745c22222c2270726f6772657373223a7b22646f6e65223a322c22746f74616c223a322c22636f73745f757364223a6e756c6c2c22657374696d6174655f757364223a6e756c6c7d2c22747269616c73223a5b5d2c226e6f746573223a5b5d2c227175657374696f6e223a6e756c6c2c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c7d	\\x7b2272756e73223a5b22303036306562326535393531222c22356664653338363862616664225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a302c2272617465223a312e302c22696e74657276616c223a5b302e33343233382c312e305d2c227061746873223a5b7b2270617468223a5b5d2c2272756e73223a5b22303036306562326535393531222c22356664653338363862616664225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a307d5d2c226b696e64223a22666f726b222c226a6f62223a22346434363763383538383365222c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c2261726d73223a5b7b2272756e73223a5b22303036306562326535393531222c22356664653338363862616664225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a302c2272617465223a312e302c22696e74657276616c223a5b302e33343233382c312e305d2c227061746873223a5b7b2270617468223a5b5d2c2272756e73223a5b22303036306562326535393531222c22356664653338363862616664225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a307d5d2c226e616d65223a22222c22636f6d70617269736f6e223a6e756c6c7d5d2c22626173656c696e65223a6e756c6c2c22636f6d70617269736f6e223a6e756c6c2c22747269616c73223a5b7b2272756e223a22303036306562326535393531222c22696e646578223a302c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d2c7b2272756e223a22356664653338363862616664222c22696e646578223a312c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d5d2c22636f73745f757364223a6e756c6c2c2273746f70706564223a6e756c6c7d
8dd0bf086f4c	shop	31c24986b23a	queued	2	0	1798224765.75672	cda419a2	\\x7b226e616d65223a226167656e742e7079222c2274616773223a7b22656e76223a2270726f64227d2c226d6f64656c73223a5b226770742d346f225d2c227065726d697473223a5b5d2c22686f6d65223a22373732333331363432313731343435333236352f3136343234227d	2	No worker is running. Start one with: playhead worker	\N	\N	\N	0	0	f	f	\\x7b227175657374696f6e73223a307d	\\x7b226964223a22386464306266303836663463222c2276657273696f6e223a312c22737461747573223a22717565756564222c2273706563223a7b226b696e64223a22666f726b222c2272756e223a22333163323439383662323361222c22666f726b223a7b226174223a226d6f64656c2332222c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c2c2261726773223a6e756c6c2c227374617465223a5b5d2c227265706c79223a6e756c6c2c22696e707574223a6e756c6c2c2273797374656d223a6e756c6c2c226465736372696265223a5b5d2c22736574223a5b5d2c226d6f64656c223a6e756c6c2c22626173655f75726c223a6e756c6c2c226469616c656374223a6e756c6c2c226b65795f656e76223a6e756c6c2c22616c6c6f77223a5b5d2c22726572756e223a5b5d2c2273747562223a5b5d2c226f6e6c795f73746570223a66616c73652c2270726f6772616d223a5b5d7d2c22747269616c73223a312c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c226a75646765223a6e756c6c2c22626173656c696e65223a66616c73652c227377656570223a5b5d2c2270657274757262223a5b5d2c226d61785f636f7374223a6e756c6c2c22627564676574223a34302c22706172616c6c656c223a342c2261736b223a66616c73657d2c22636f6d6d616e64223a22706c617968656164206a6f627320666f726b20333163323439383662323361202d2d617420276d6f64656c233227202d2d636865636b205c2227686172626f75722720696e206f75747075745c22222c2270726f6772657373223a7b22646f6e65223a302c22746f74616c223a312c22636f73745f757364223a302e302c22657374696d6174655f757364223a6e756c6c7d2c22747269616c73223a5b5d2c226e6f746573223a5b5d2c227175657374696f6e223a6e756c6c2c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c7d	\\x6e756c6c
\.
COPY public.labels (run, step, name, value, at) FROM stdin;
1	f90896-2	cause	\\x74727565	1798224750.7058027
\.
COPY public.model_limits (project, model, jobs) FROM stdin;
shop	gpt-4o	4
\.
COPY public.procrastinate_events (id, job_id, type, at) FROM stdin;
3	2	deferred	2026-12-25 18:52:45.74973+00
\.
COPY public.procrastinate_jobs (id, queue_name, task_name, priority, lock, queueing_lock, args, status, scheduled_at, attempts, abort_requested, worker_id) FROM stdin;
2	2883a5d40b54113cce633f23ec4caf54	playhead.job	0	\N	\N	{"job": "8dd0bf086f4c"}	todo	\N	0	f	\N
\.
COPY public.procrastinate_periodic_defers (id, task_name, defer_timestamp, job_id, periodic_id) FROM stdin;
\.
COPY public.procrastinate_workers (id, last_heartbeat) FROM stdin;
\.
COPY public.projects (name, keep_days) FROM stdin;
other	\N
shop	36500
\.
COPY public.runs (key, project, id, status, at, session, "user", parent_run, summary) FROM stdin;
1	shop	31c24986b23a	ok	1798224735.0805755	s-1	\N	\N	\\x7b226964223a22333163323439383662323361222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383232343733352e303830353735352c226475726174696f6e5f6d73223a313337372e363137313230373432373937392c22657869745f636f6465223a302c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b2276657264696374223a2277726f6e67227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
2	shop	215657e1f4d0	\N	1798224738.6992486	\N	\N	\N	\\x7b226964223a22323135363537653166346430222c226e616d65223a22757669636f726e222c22737461747573223a22696e746572727570746564222c22737461727465645f6174223a313739383232343733382e363939323438362c226475726174696f6e5f6d73223a313139332e303631383238363133323831322c22657869745f636f6465223a2d31352c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a302c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a6e756c6c2c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
3	shop	285b662a05f2	ok	1798224739.5024066	\N	\N	\N	\\x7b226964223a22323835623636326130356632222c226e616d65223a22504f5354202f63686174222c22737461747573223a226f6b222c22737461727465645f6174223a313739383232343733392e353032343036362c226475726174696f6e5f6d73223a3137302e38393438363132323133313334382c22657869745f636f6465223a6e756c6c2c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
4	shop	5a3b1e000001	blocked	1780000000	s1	u1	7f3a9c01b2d4	\\x7b226964223a22356133623165303030303031222c226e616d65223a226167656e742e7079222c22737461747573223a22626c6f636b6564222c22737461727465645f6174223a313738303030303030302e302c226475726174696f6e5f6d73223a31333030302e302c22657869745f636f6465223a342c22706172656e745f72756e223a22376633613963303162326434222c22706172656e745f73746570223a332c2273657373696f6e223a227331222c2275736572223a227531222c2274616773223a7b22656e76223a2274657374227d2c226c6162656c73223a7b227374617273223a327d2c22737465705f636f756e74223a31322c22696e7075745f746f6b656e73223a3230302c226f75747075745f746f6b656e73223a32302c22636f73745f757364223a302e303030372c2270726f6d70745f76657273696f6e223a223234373234653539222c22726561736f6e223a22726566756e6420776173206e6f7420616c6c6f7765642e222c2270726f626c656d73223a5b2241206368696c642070726f6365737320776173206e6f74207265636f726465642e225d2c226564697473223a5b222d2d6172677320277b5c226f726465725f69645c223a20313034337d27225d2c22696d706f72746564223a6e756c6c7d
6	shop	d4af70000001	running	1780000000	\N	\N	\N	\\x7b226964223a22643461663730303030303031222c226e616d65223a226167656e742e7079222c22737461747573223a2272756e6e696e67222c22737461727465645f6174223a313738303030303030302e302c226475726174696f6e5f6d73223a6e756c6c2c22657869745f636f6465223a6e756c6c2c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a322c22696e7075745f746f6b656e73223a3130302c226f75747075745f746f6b656e73223a31302c22636f73745f757364223a302e30303033352c2270726f6d70745f76657273696f6e223a223537663730646436222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
7	shop	de1e7ed00001	\N	1798224752.1104667	\N	\N	\N	\\x2264656c6574656422
8	shop	5fde3868bafd	ok	1798224759.9849913	s-1	\N	31c24986b23a	\\x7b226964223a22356664653338363862616664222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383232343735392e393834393931332c226475726174696f6e5f6d73223a313532392e3931313939343933343038322c22657869745f636f6465223a302c22706172656e745f72756e223a22333163323439383662323361222c22706172656e745f73746570223a342c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b226a6f62223a22346434363763383538383365222c22636865636b223a22706173736564227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
9	shop	0060eb2e5951	ok	1798224759.9870794	s-1	\N	31c24986b23a	\\x7b226964223a22303036306562326535393531222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383232343735392e393837303739342c226475726174696f6e5f6d73223a323332352e3036363038393633303132372c22657869745f636f6465223a302c22706172656e745f72756e223a22333163323439383662323361222c22706172656e745f73746570223a342c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b226a6f62223a22346434363763383538383365222c22636865636b223a22706173736564227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d
\.
COPY public.search (key, run, sieve, words, terms) FROM stdin;
1	1	\\x000009000037b100000f1e002403007c6a14500d42903400000c472484146400004d00884250411406300a828b11c80903300090822114d914e0000014000300d0221800004800005f21240000b500a00086068bb1001411000a00600081112842d20500009c000000bd00842400145000120a0905510000c09c180644a081241900417200034228f4c0005e00c082b70000182aa0bb000082a02b182b004282004600b1840ba300422800118e81429068002448008241000000001e00005053d1000030c00099065ca00a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour 9bdbc841 9c62 4a06 b357 9ce30e8ba5de 1798224736 19825 0 08526620586659672 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '08526620586659672' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798224736' '19825' '1j' '2' '2026' '250' '3' '30' '4' '4a06' '5' '50' '6' '7' '8' '9bdbc841' '9c62' '9ce30e8ba5de' 'a' 'aa' 'agent' 'at' 'b357' 'code' 'depot' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
2	2	\\x00	 uvicorn 	'uvicorn' '¶73686f70'
3	3	\\x0009000081a0c0119014501400b0002c09c030000500a090035a000009180038280005b100220ac600120c50ce00150688c98100e82c00611124281406a7ccf2009e930014004b0000090000839142112800f900000b98090000000000cc380021090353675630f88300884600a093000ca8a0003c00064b720000c70041820c7400006200540b004228145060b04c56a0000612000081008800001400c01400c6a000840000054b0b003a81092ec0653528000c4200489000c00022003082000000000090005f0048000900860609	 post chat ¶ it is at the harbour 36e517ad 944b 4e03 8464 f4579b2de9a7 1798224739 6726892 0 1821623343997788 ¶ is a 17 late ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798224739' '1821623343997788' '1j' '2' '2026' '250' '3' '30' '36e517ad' '4' '4e03' '5' '50' '6' '6726892' '7' '8' '8464' '944b' 'a' 'aa' 'at' 'chat' 'code' 'depot' 'f4579b2de9a7' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'late' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'post' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'x' 'y' 'yielded' '¶' '¶73686f70'
4	4	\\x150086440624922e0000210000090f99000c00c90000a00063188144ca0084e27384242e002281062128500065a31260c900ae300b3000a0f200210000a08941001944540a3100420050c64428421400004873004121008a1900001200002400000000058100c093820090f04d2887aa41c0008200008a0600a8c01400069060004284880300001200030acce782b63e111874500c420000484100000000004800117200823b33214f004200a9002171a0a85060500000003045a02221005000a00053a084240005c0226042c5000030da00004d4241005000210c00008109cc6000000054a0520092da850000cd00500032422f0c814830a6140000003053000000b106a4248800000000	 agent py ¶ refund was not allowed ¶ 1 2 ¶ rule 0 refund within 4 days rule 1 refund within 5 days rule 2 refund within 6 days rule 3 refund within 7 days rule 4 refund within 8 days rule 5 refund within 9 days rule 6 refund within 10 days rule 7 refund within 11 days rule 8 refund within 12 days rule 9 refund within 13 days rule 10 refund within 14 days rule 11 refund within 15 days ¶ where is order 1042 请 退 款 ¶ rule 0 refund within 4 days rule 1 refund within 5 days rule 2 refund within 6 days rule 3 refund within 7 days rule 4 refund within 8 days rule 5 refund within 9 days rule 6 refund within 10 days rule 7 refund within 11 days rule 8 refund within 12 days rule 9 refund within 13 days rule 10 refund within 14 days rule 11 refund within 15 days be brief ¶ order id 1042 ¶ lost ¶ order id 1043 ¶ due 2026 03 01 lock lock ¶ query refunds ¶ text rule 1 refund within 5 days score 0 91 text we ship mondays ¶ http shop test label ¶ plan refund ¶ sorry it is lost ¶ prompt ¶ refund it ¶ oserror no route ¶ noted 	'0' '01' '03' '1' '10' '1042' '1043' '11' '12' '13' '14' '15' '2' '2026' '3' '4' '5' '6' '7' '8' '9' '91' 'agent' 'allowed' 'be' 'brief' 'days' 'due' 'http' 'id' 'is' 'it' 'label' 'lock' 'lost' 'mondays' 'no' 'not' 'noted' 'order' 'oserror' 'plan' 'prompt' 'py' 'query' 'refund' 'refunds' 'route' 'rule' 'score' 'ship' 'shop' 'sorry' 'test' 'text' 'was' 'we' 'where' 'within' '¶' '¶73686f70' '款' '请' '退'
6	6	\\xa118000000005305c000c09981420021245003005000c6fa28488371184200003088a6	 agent py ¶ you are a support agent ¶ where is 1042 ¶ order id 1042 ¶ status lost 	'1042' 'a' 'agent' 'are' 'id' 'is' 'lost' 'order' 'py' 'status' 'support' 'where' 'you' '¶' '¶73686f70'
7	8	\\x002809000037b100000f1e002413007c6a14500d00901400000d472484146400004d00884250415506300a828bd1c88903300090e32114d900e000009c000300d022182e004811005f21240000b500a00084068b81001411000a00600081112800d205000018000000bd00842400145000120a8b05510000419c180645a081240900417200004228f4c0005e00c082270000182aa0bb000082a02b182b004282004600f38409a300422800118e81429068002448008241000000000600005042d1820030e40009065ca00a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour 583b150f 9b7e 4a7d 98d9 6b396d3c745a 1798224761 0302896 0 6676585598570934 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '0302896' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798224761' '1j' '2' '2026' '250' '3' '30' '4' '4a7d' '5' '50' '583b150f' '6' '6676585598570934' '6b396d3c745a' '7' '8' '98d9' '9b7e' 'a' 'aa' 'agent' 'at' 'code' 'depot' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
8	9	\\x000009000037b100604f9e002403007c6a14500d00901400000c472484146400004d00884250411406300a828b93c80903300090822114d900e0000014000300d0221800004800005f21240000b500a00084068b81001411000a00600081112800d205000018000000bd11842400145000120a090f510000309c180644a081240900417f00004228f4c0005e00c082270000182aa0bb000082a02b182b004282004606b18409a30042280a118e814290ea00244800824500000000060000f042d500003ac00009065ca00a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour 314f3d4d d4cf 40be a8e4 c1932d7b3892 1798224761 926784 0 48804898641765715 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798224761' '1j' '2' '2026' '250' '3' '30' '314f3d4d' '4' '40be' '48804898641765715' '5' '50' '6' '7' '8' '926784' 'a' 'a8e4' 'aa' 'agent' 'at' 'c1932d7b3892' 'code' 'd4cf' 'depot' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
\.
COPY public.segments (run, writer, start, size, data) FROM stdin;
1	added	0	9283	\\x28b52ffd644323a555000a7b501846d0da3607a08756f0ec2aa680e08002f2b812a642b840b69019957ba4b50d3f918ad822f63f69db42bb600c079b8504b680633405b1dd5ddb2b6beb6b1699545cc9813ea5680763016b0172015a2c7b4f519af2b4f0ebef8898ec5c979a886a1bd53e6ee3be3e3ee1beafa87554db5260d2e27d79a9f38f6aa1afaf312bd4b62f59dd769df3a6516dfbfa176577c407354ab5ee2b28631388147e9d07e67d7bb765bfbbdcb767fc190987a6c34d8e87cfbec48d86124e0e4da90627c703080c3a1d687e6471cf77bcbbe7abca7a639e7c75a9c29f9dacdd9f14da3cce0b3fa0e98e9fabd2a98fcd8d4e0d8dcd0d88518ff81929fbac539d55fea8fe98ad4aa54595dda88c34aacf559734e9adb9bdbb9326bf1b95f5eef9fa5dc4e3be3ce43559f2b3f347bdcbafcf93efb7ea7394edfb72f3b3a71ffef5b3c69c5f5edece49d2ccf5b3b94b3ddf6dcbcfb6fa77d462a9e3d5fdece34434f442da37e6fb99e781de166e9ad781218e0b4520addf6d69bc7defe8afcfcd6e3bffec59a5d6f345d9af7f55367ff6b6e34c5f280a7122edbefe88bf35603bc8e0c34598055700053374db30d2e66dea13d8686f8a65c9322789ed8ea849d3b6a40fc3eeb34f7554bee44787c305eca395f36a48314cbc3698c76119de16ba1d7f94914039d8a76da01c1d1d0c97db0a3cfbf21fedfbd9b6713bd94c89a5ce373e7d7639694f96fbb6300c37ed1bf3b5f2613152414a8d1d970c8beb92119da4f3fcd2dcd19a6cd52c9ba796d6fd33d2f91440faa1c1f61db7c638c6eebea9115f9fd4fb5b23ce75e8d34bd4d7d6f9256cf32df5252d1e3f7b90153159963ddfe7972c555a04759b12419407e4755bd855aa6d1c05816a7d72eb84f090a353fdaa3efbcb83c9af78eb6bee4e927af7acc5dd3958c56d6ade7ddbe6759bf69177d4aac73b9f28dc44278cbaa6568b1b106c340152c201e3ba64c0f3b3cfce567dbbfbea76bc7beec6e3fdec3c7fdb31dbce5384b4ad8bb7e419f37cfbea9650198794033b0dfcfa27d3a4bbdee5b76d54dbb48fd342aa9b1279d6fc4469d33cfaf55322de94d33894a76d9ec695425a886a22eed98e2c8eb379c4226e55f62ed2368deedfb2accf68fdd5b7469d435566be216a7444649de2b3ed814ed6659cede41debd655d146b74fb77dea55e17e1a4bcd826cce0a739d534d984c755b8a3e9fcfc7064784883a62d3ec40d442e5769f3c6db4a9a45561f18e2768f6abca33ee24364d74b5657ccaf8ad264f3434cfb27bdb9720a107f42c5398310966dfe049bfc223ae7ebee4caaa3e2379268a3b86f24da1f7a9eb97672789cbe8a8fe254bb37ffd06dfca3e9bd0b6a94ddba62c96efe558e796c4b8edc13a4e36a1b1ec9835072c6bacebf28ed84d75ac9f2e899157dcb6c46e4aa7ebfcad93d667dd9dcfb6defb9aa4e5f9faaaadbf2ea421a523d48a145fa25021715d3355aeeb62717efd562d9532b6aa52e9eddddc926289652a8d77875b2ff440d1f651cad51233c8111fc65cb9aecbc075c924384f8f236df736eeeee85eeaa54aefd22ca538cee79b7813f54dbc899689daf6b31269c552c79cdbd51d3316b14e89d976b776c2a4bf50c89aa8c90b4d34741a431bc7d913783295023305425616213ba42d321886759cb39b1a9be971400c9220034ad775213839f01379df177a1bf77d9c176edad681b453692e354f7cfcf0c1625d573e3d2efcb8504444050d1d4b34195d2e7cfe1d3d6b0aefd65d51f401bdcef4f9361bfa709f28fad050289a4693e8c19047c3ba6f0fcfb6aac0fc332df6d83d7ae1c03345c1811c31aeeb5a313343bae9e0c166f4a5eefc6faa5b8eb18e33337392ced7ece87117f4422fa423087a6028e4ece9db4258b5dd8e219a89409a85229a759c88665444b370e33ea76e4ae8976f9b1231089f9e2fcf05f5d5eda22edc4454fb42dbc775a2d00ef8620718cc39b9048cb82e99d179cdddefce4814f42e2e3fe3c02ee4bc90864268393226a30c6a205c974c87f33f6fb3dffda3b3db7df3458534c44151c24307874ae5c27585d775ad385b27077ea0474556e45d9221138a9c982c887001b82e19022379f1e947db0177f0a49b0d236e4d9fddb0ae86f28aabdb39267517adfd56274d7bba63e562a87e8fde27f2a642984cce83f7dfb1dacb1fef6d6b368fabcf0381e5a811a1624aa1999111499282a403510404511893104a780312e0f3288c92a052c4184344642490402494404492a420498e01a0633b3ef0e30bfb9740b57102a316f89e4895b05fa83d1d58325d540c095d916b80d7fa253db69105dcd014d0f85a943f55fb2505c182527959f1dc0a67c2144f06d59e9d659705a11eb57b43019285c68c8782c2075cd2827f25a13c983276446bc41be4f16e284a3aa17404943265bacd5623a889592827e2a836ffe92031a986092e371c2c94866a3fed29776859eaf9ac991fb5940d90c8a1d402e95aff6196dd1be519d8f2bc886c40e5b36cde39bd00e7d750465793d935fe1d25893c8506c858850f04f66066417215d41eaf8def6204ff8aafc2661fa01ab7d903b6ba5bcfeb8948cfb0cfbf2ea127ad191da8565ae21e95ff505f064bb6c9448460639152da2458adb5394ba40bdd642e93561162811dd8cb27011dd7448106be3cabc596853bdbd6dec7df533523863024f14961506c813eb8551aa62575dc7051b49e27fbb881b3ab3a66f2d61343ed1b7909a131006236cee998882607a0f7b544287195b93e11048f3a12bfd058d87ca1bdad5407ae614044f9a7618b224d4029be5114050c82e811065cf80bfdb6712231a71c3e87393c352426da084a86b9e3d051d3ccfe8681112ed4ed00c91f7046b9cc8a531a23c63789494640297068c9217b2ae502c6113b16ac73b4043057e312ef090aa4efe1d9c38d7e1d7df82e2ffdb90aacee0c20be181600105c2c37047f57bb6112b0097ec4767d04d30f911dcd704533fa41b66cb664cde0c10347ef8c73f16190a0b28237ad9574b989cf1cbde86d377bd920d8874676f7ee38685293781e5aab32d01b98ba055507fbccfab1db5232eabe792c7b3032c278cb6d03bf238f6d90ebe350fc5e781bc99fb30e7af617e9b1c802d15f059af563c8f18edf964d2f0d55a78797443e218da5b463f3d536f9912a0f81850fd9c4280102df8ac06e9f5f5749a6556d10f07980e7c593d6d839961c75715eb4664c6dc061875e71127aa94c1e4d45294239101f55dc182d060885dfd88ad584a884040174c90fa02cf842afca266c38ec0da753c98d3abc480a2426d471fd8acaefbf3e7a39e24cd69816e30c5e2089bc975442aaa05f9e112769dc38286b9695529cd77f4ba2c2d571a0091654205d14f40b887af6bb318db860e83a30df578701de2e3c6fe8b49b434039bd4d2560f2e43ab86f2d07518cac26712fd44a8fa4cb71dc47ad5de9f776033cf322400cc4eb1acd9696b16f34a4df7ec207619f1f62c48d4119aa5b363ea888014b7b09e4175f4d9afc86d703a185bc482c9c77cd7922e051b252931a318c2843c548eac11c9f55b4393d87436056e8dd09a463f6d05b20d9da8759e9cf243c8acc67e6873e68c3154b7360060b30791eefcd28720d91a21362c1f17afb9adb1c1405fe090380d40011701d5f8114e3d2285a299bbbbdf9b733dc56f8dd6b60fc435ed881b7d734d910f577eb0d203f0e28b998aa30b0a31b0a64f780cb654370e130496c5b5ab2af00b4fffc54d841ba6c91363c11673c52c089c08ce49d87265dde8f06cc1f648996daa1c041539348b3e49fb180128403c297d81d40eb5f99d4cbb849d929752a82cbbf8159d109d23a0a7af5
2	added	0	690	\\x28b52ffd64b201150e0006dc5a3470274a078940944004000000a12ffc407fcb52edbd89c6768bb2edd6f70f02fc596f088b396e59fb09218410d9e5355d7527a3e84f0049004b008a04435a4c51c4a816507bbbc9dbe6b73d2bf376846fa7b55dd3b347961588a96fdfcbc5b33f6f3a00ed82525050f4f607af61b0e08102070d063c0010208100e879102c17b94a0408cfed25e3ac199af6cbb1451269a7d75a14c993bae5b62a5db696e2acb38da69d5a5cf3d22a21a54be736b5ac1adb63e549c76537cf28c869df272b9386117b363d9014558c44f5e29e2918535455018f38d871df72c7bda2648889fbf682679b0cf72551252d1495e39e5771f6921767c1f1a0d058703844202a679257d5f450676f96d371ce3ea76b1dd7e2d82f475e3a331f697fd15d97ac3c9bb3c7ca6fefb30d86979e6de56e6f2a2fd7b43bee88dd860cb1dcf0edd9e68b040425a4b78408290912289a242af276bbd9cb93491e0d0607a4e1ec061c05260f4863a2f0803438107860680420204042e310a10f2fa27f11ca0d23cc5b8be42533805f3ce56c110ca01848ec07862cb72578a5eb3f4ef83068c73308291cb40ccfe246382046fcd220773e23c5e57a26b95c8a8d90558a82404406cd88146e0c4725047a
3	added	0	9666	\\x28b52ffd64c224055a00aa7eac1845f0769b03cc45dfa43fbaa55bd0cd091d4f17cb263a31c67751b06368fd684be56c11fb8398b55c42b23044a1c5d3f9a289dbe7bbbbbbbbbb6b5bfdce92493ee516ad0ebe0d6b016f01780176c4e2fd8e048f84f245b1fa27c4accbba2c2fc370c93ff99dbabfd9c2432f6dc7a5fd264f85f474cfd7b88db0f7b88ec3322fcd9025e9eaa19358c41be752bfd9e2b35b1a54de0ef2b2cedbb637e1928de814e420b85d5cc665a72c6bb8ef936ac6a2ad319dbaa9e3d42f2e6d54e9b956e4017d5fc661586703dfebdcfc7bd7b2b3e1454683cb8617121fff843ede6a3261d153a19b6a26813ea16bd393229c4b5d3f3bf5eff33c10d4364dcb3a2cfb30ebaa32f0eb32afabbc0afe9889408fdb469daddbbe8e76fdd6116d1bd819ab8771df6995954d2ccab5547d6957bb56da561bc643dfa4a93f932faaa4d33315ba26d59d5f9bd86afdbafcadaf9943fb7eaea55392346fe83f6231b4ede99d72d8a5695e37de77da75d7965d9c056ade96651fe861a1ef1a1a7f671aeca16b73d7ad9dfaae25d153c9941811e3a1bfa95ea79e8db8ab665d27e2becc431fada7641c391203d4e0857006dcb460d75591f56613b3a8c6fa255425cb262c7ab01a0fa75d9f167a3c6136a9873663a7e79b799324cefb62f1f342546989d9c43afb34eeebc81fb1a9237edef89a25bd2855a344c5ca811d2102cce07058bcd3a9d3f3bab2d0eb8b4bfdb9e67dfa6db3cd673bbed31304e322e22566845357f1f2210413e312d200133382840719112efea976df1f3f7b1686edcf65fe7d6daee3ad5bdf78d8d388588bde86db4a7dadbebf4f1f225dfb6199a7599e873e3245dd7561d6657599b55dac59849c3a8789366399959138ebe2ac2cb4591b668976df3aa2caccd23cf47a47ebf4045a9763bccbbd41ebb2b08c450c2b71d6e7a1d38896dc1a97168859176675d9654776e71735ccba6e2c596d7e1ddabac3accd43c716f5599797a85d37beb75a987579e8fea44a23d6d253a68bb3adb93fbec93a3dcfd32f541ed671a9346ac422a71e5a5274ea187f49d44e4120d74a9b749fececfbfbb2c0ccba3ca772ef52a7f33596ac9df29fc6e916ff5e2c8e5bdf54f47725473f56b4b43724a74eba0122ec745d3bbad62b26472e2e8eaa3957af50c1c6e328d1772de9517fe0203f59edb4fb88360bfd3e79aa26a7206edceedfe03cd2f66b7a82328a7d427fb234b787fec053d4efccfdd7d5d695ac74b5a936cc9db15075bc38447571b571f9e3e8c98a7c31d7b2fa92ccc6d75327163a0ae7fc26596b3c7453c69ce75d5cd665450a482162410b9282d382e4f4d05361fdac2b298650a2d0f834ba729fa6695bd66516a0847890f8fc28713809381c1606e7c96564dddc953d0ddea15d9a702ecd5049db7bfa8ccf843e937fccd86752262957a721b28aa16db5ae57e8a71faf152d2e89f4fa6cb110e14b13699ef8cf89d89669f54518978dba2e74da3a1a4951aedfa7c984e85081589871e1875595f81b2a2eaba8cd1c9cfaef3a7a62aaceba3c3132321e5ed70c35f935cd354b6268eb6c474e5f937554c1ebf22e70bc7fa5c4cd8b0c4b74f860014fd0797a69d2604ca6c26b8e521fa72012674f7db4c65b6797240f5367c8d6fb25169fac7674ea9e2a5ab22cf59365e7a679265c8186103861e389130e873cbd0fec320f8a0903c11920b01c9ad39ddbba2ccc6fa36f75617589459b9a47064c68943a069244e17038305a5a402f22466cf87889b776eb4bbb6a5b6d98969613745adc48c4799e065eaf89b8efabd9d78d55a48d5558771d378c821e463f10a35a0662140331fa5d5967b4cd0afb75ae25b1a250f39e7dfa0d6a5986795b4b8741ca8d294a567004a0e0705866ce37f3fe4c415bc7bdfd38b0ebba6e6b6263e441150598948dc3611171badf6ceecffe3977cd7f9fa46d5be71139d223e5208773381f87c38171a6ceccebc06be3aaa83517ce0d8e05305680700070382c2d23f976e49f1c414770d00b888fae22a72fa8ff70faad2d89b75847d5539b34ebe8c7508b5be836388fc82f951099bac6e631acafdde65c355c5c16baf6544539c5423f796ac43198c9bc7f634b68903171f18dd36b820cd568f6a99bfc31bcb410bcb0aba35d9df04d768fc6d2aa9e9893d53826145912ec743a9d0d30264c84a3354dcd83710875cd23ce1a3784643559f1471618f553a8afdda435038218a8128314059d53ca6824292849860382081086c4a2404e74391f12e013294ba29c528418634644249040249040021125494192160355a407facf62cf1ba391bba0988065a08fa48dad2096906f2f0ff90ee52d81b492b0f0dee8e3ba1e85aee17da041a66e77e9b4feb1a35598872c55569f6f8354201f1aa465e12bf9471854b1234e2b6f70b5d80da3914eb896001fa74cf5cf3e424b18329a1e2715764ce3c6949235b45c87e25018a960b3a39815a4c317aefdfd4f361cbe7fd8f77108452a931de9884c903e45263c707f4ea0042f22832230270cbd1b8267163b7d2fab721d227d1505d0d44486fe4618242fb1093a5829cd3dfeb022a16715564798597b663cfd1f62d2e9f5beae5824ea7bbf735588548a51803d5edd8b92a46e3c8823ef2d4c28491337cc235b23247cea849e74fbcdd49352f6c90a1c181e5436e794d316025e40e54ede0229423c00bce63db50432187f50db6eabd12100faa2d6994c3a1492a16d66c049262ac3459c02ef85338b577348e4cc41660334d824653d74100992d179740720a521baeffc2bd23b71f50c652cfb3b76a41c8a1a8342b3ecd3e6883bfbc6e8e2def17447e306a001095ce209a5b3a5a26062317e0140fd140d0cb8219292791dc4b1204659636683feb74df5f08f6149724cb7d413b8891b1d4b46412587e4d19b0b83473e5c58e49a02b059231c770cd4e9ddf9ec71a2c12cab6f78416676f26a8ddcf4ba80006ec3816eebf80fc92daa00f773e5b5f1259c5a1be66ae69dd307a336f450a384256b79618a899a338e89eb91bfea413d9a56c463ad7769bbd6b56da9f201401123d952b815d438279119f2ab9aaa1918cc62de411abf7eed4fe9a7f69cfcc83c80845460396b806823be3bdcfb252a0a42112892afcf2e06d76684e38e58e17973c5c34ff660342c793042213b1222826f36961e1309317fc0a041afc9e3135150632880a4362ed8be4417bb0116ec4862b79e536953810030224a8500726cfc55b73212a6dbfa7ce8e765e1ffe2a853ca494f6a529428d108fc93174651adb4792021fc18e8ae09dc5f2bdb06fcaefe0d94ed2ff8165ef20d19bf81a498b3c26e9362f2645d4e64fcd67441e5407b52c9463a513908927e6f9a21a06571ed2dee03ed1ab9147ad8aba0823a7869857fc5969e7a1464a6525a5bf395315c0020f7a3dfdd0680eab6edd091c35e4e9a96253660251a74f11b9512141d7769f838ab4bd1b9521f396b03d61cb24001304c07492965e84fd0e75e9ac1581a2b7f15791e389ddc55ae15945d25228255853ac8525fc7804989212ef8f97910afdfc41409d5c086c46f65789756bb06c00eca40c09ec1d3a252faceb449e49fea27de54cbc252dd39ab1f18a1f64b470d4e5d40962d53e22daa7a571a2b24ee34ffdcf63abe925e4d137d18feeca3348916a2d78ec35ee4c904a182ff418a4ede8834ccd5910c10d250aa9dcdd39b14e0ad8340fbb3c71b25a9a8e0768742d31335431ab8039524227b971d992bbf9844399965dcf557990e21e847a799d267e0255540168ec911b5c6416aa0383e4eb97e986caa6e91ef56be4cf480e2d8b8512e82b511f86802997deca3be899376f692e4b0653c1faa24bea9baa21f583f62656641525556e291d3548bb79d89c1a83622e66193326fe2f04e81ea7ce56c12d0bd154332e59b5ca2b450d6cf6dedc25e86b557ff8788af72233d6342928dc4c6dc157592ead208e540f97e6e857da40f65f5d1f5fdb2896bb1e63c52f97dbc2a326cc54e980ff881003b5a66eff1a3b0a6515e63757640881d3a4eb544a7e1d7460804
4	added	0	9271	\\x28b52ffd643723bd4c00ba63b01443a0b0360740eff515bd8787fb7772fec459c80330f193e216f41fd0deb03f9124aeacb52aed9bec56d8b39ddfb50dfed754dbd6d64656d6ee95ae09f45f1f8fe3ffff321e012b013e01dd06ee37dcf3aee1bd210d4f9fe5c44722f36b3fd26d03c793f62d2aea99c42acf5a2f7cd1c43453efaca44f5afe2e2d4bd414dfb6fb9f5ac64d4a9b9b6ae377aeee4d2debb693342f8da647dadd492e72eb116fcef1a8f7c99165968d1c896f89cf69b884e9ed91b8a6cbf2725d9b1cbf358e34d118defcbac0ceb6c4c7687995be7b5c9ea8865ea21cefef52507cbe6fe72586ddf2bbf43bc7fdc55732f1dfc4e749b7a32ffec61ce53a738ef977a1f827eefc4f2408b3dfc8ba614cf5e29be87e7513ef7b7e77121f937a7cf56c23b4a489bffbbcef5ba9acf8fdbe48dc378967a32e612f3e47fbedfcbbb79d5e3771d27df131ed9adfbdfdb0858517f5e293f96f3fe2f0d0b041e56157004244f6fbb8f29a1bd53438f26299ed9667489c0890e399c31bcb64705dfa5cc7e9fdb716977439c7b4bfa52ed5871a713ebfb3e2dbf02b5f139f7ac4e5cde477344c77cce579ded3d6392e4f9a1e4dfdca4693553259eff33e4f055a93493c7b97bdf8e546bffb17472b586859c7b4ef7e7512c112939a0672b8516b234445953e417f6a0d1a91e6bbf5def8bbad63df615ede98f8b844819e254d7ca3f38635e20c80a0d65a23bda57d34d1584d9b3313e5b71c5fa5d6dd067b9178c6efab2cefa894cb17f3d618ddbd2cf5eea61ebffb8d69ba7374e4b0ac731bd7b8795fec66de7da39adb13e53909c36e19388c6131e44d9917aa356828fdeebbf426fedddd06fece95e6190d776e7bf1433e9a997b319c378cc325acb5210b5c59abfa6c8a855a9d54610a4459cee3b64b7227ceccb29e39f1e37089ba78f10357bad47a546b3dd3e78fd11a1f9e64e3be985f259c77c7fb24246bbd80712633a90c6aad7cd2f4437cb071ae4bfb15855f510afcc0ef9724ff56c26ecfb776c3904b9d2d0f5438de9059516b45d330e41666c8b17180e3454c7d9082a7cf8a7f4b45f2e20d7a360c152ce9b962c068c69c5a17d41a44204d3f6be299eeaf7ed2f43ed1978c6733a7ae34fd14e468d2beaf139d695d3ed7717624cbf272ddbc9d67ceefc7896f0393661eb39679cfd180e9f1b9ef035f9defdc01898e1b210167dc04bd6aad61c0708cade38423312df74735a6e517e4c52e441b7f03cb84497104e633426b4d5357f775b605825ad0a51a3840012f414669fa9e59d32457d3e511772b6feefbce4c54e6ea8a5a1b9317cbbe638127eb81208a024c240cb9f00044ad5543ad5548fafa54d4cfa4e7440e87b0148af47d1f0b4552c5602b3444583c331274f099358990a23ceb8966beb4cffcacdd4d1245e8b2c4fa3b77665bd7cc7b7210c999204386f4b880e029d124b6c4d658830443033b3094e879127ff6bb54a40058ba682a0ca8b5eecfa2f7b34f8a1818a2c366cc7a52546f4e9b278e5688dcccbdcc288cc512f226c9d0842f4614a2a42c5b2c776db292c8b9d3204d4d0284be676eb5ea6194e58e1116109614782ec48b0f83a19daf4e33af940cb04c2274ea6c48506bdd73eace7be63adbdefae8552a6c45cb1240041c78d54eea72b16cd89d5add673b17684f2d94aa8a9ba403432e96d410d55a9774e9429dc0ce955a9dbaaf0b5b27956a458a91458f18a759ad412052a9337e4c50717d4b7cf396e7db144e1109b53a33a5852b791404aa28148acb90020550883447866aad5352d30914567cdcb5f928efd432cebd3881027562d5c4071719ba0501576aea14dc99659cc332bad4b2bc4f7cbcf588b2ad53891c6876a40281e5a821b932c8ccd488489224190ee104841865147492de1260d32c07721cc69432d028421223a104128a88344d3aa160b05e7edcc250511ea39982418ac98df6147c0dda78e0f3c06f55fd298e02e3b9cb394b047ef8419d329300552998f0ed296c06d19847ae1be3637ec451f38ba97a275c80bf70a3e49679c2fc42c8fc356c67a171bb2c4499793b596fa87f1a245e24b35f0b9482c6096515e03d4ca21fd99386ed006ecbcdcc2a82ec1d58ff783918362ba9b82b6b4da6ee83ae203eee3edce25c84cacd46a02ab7e70620e2ec1cf219a0af2a3c52a5b719fbe5b8e35cb01ccdad02ce255642d51decc2ec07b5cb5c50f0d06dd8485de4ef1adf49f40825bf00522bb610c220d82c3463bc4a72b3c9156f617031adaf02268fda190175432817466654d9727541edd5fc5d766e462fd45b483c308508fdf91edc8f8a4f42360d3402d2a419c357b59c18034d17a49fa8a2409cc8db96c0a7d677533fd0fdc5630937bc04f0bd805c898b62afcf6dbc68822bc1b591a63729b8bdb612490571d90fb15172e3532749b80f3751677206041a1b72e946be287836dea46925be0074c36de2acbd048a4c7179f75a747e9bed705c45ad85e682e9dc6ba2ec7a0fd3e1576cb9708cff8981137277a16c6e43c6c7e7bd482dd8ec3c1fb67dbc062b71047a3ba99757f6ed48a5052a0487452a5ae3cc1fae507f1b85440ff68c79a14338b6161db0829a6dcc0a89106eed2dd781b93be0331360de485c42d15952b8c1bc2024789fa5b5acdf60920f4665930b80427611c85a5902241e217863f6e432a8e33f2cecc165c64ff7cc319d597e8510ef7f2676d6969ac9ef3f52c67ff9220ed134285cb2a22395edd0520c0f3f2081d0d485bae8cf33fb3c32ca130191c57b64116dc6946f17bd176117ad8519cbe49891d06e011fd0064c0b1a9a5e5cd5d2d4df6c7c60eb2fa41fc0b8ad9d557c521b9fc0d3cfecc2430e1a75c29540b5392cfa6903d8e932ffb2dc5ecb4dc025cb1aee92b61eb4f86a65af71dd8af2fa9d2f2e90bd5e9f1b132368e3d60c1dec71120d18dc154bdd70ce2780212252a54b09450f7eea0860914bf6a9f33a16d32f10fffc0723a04ebbd339c7f690f794b043cd8b508dd83a2b5be02497f7b3ab3232d9fe798d65a8fe5668e4b274a750923729b79a2e3929aaa86c7f0d3633cc8cb18204a8c1cab5e43728f4d0961b17e43f9d73194d90049bf0ee229da717c4a5540aac15321ccf567e69ea3ebf69aa089fc45e1bac4d25f799d270952734f6e0982a35bd69bf9de1c1693ca479bf5350f56e388ca94b31cb87057706fb6eea920d0e73c3c644f198986149c09cebc0bbc0b72e85ab42c906453d65da5b2ae17bd68451b3d1c03cb145b0e5af691c6b334b8875a9193e88180d5016cc98b23711b0d967cd5c69fe6ba5fface187d04ae770981e32ed8cfdc9f6e72d9fb7e77130e8335468f8b4254273fedfbd078bbb203b2cf93a162e7630893a4c4f4f516b9cdcf4dafabc31e90f50bb4fb38ed2fe8710a83d5f22c3ce4642d3d35bf4d734ea11b639fa4f4a32b08576e0f4b42515417124feb9a298db
6	added	0	1841	\\x28b52ffd6431065d1b0096ad8b3b604d920ee410323d40e15f3218351a02828842b4d3acb55b6ec7bd37d9cd6ed29a24a472a2d6408a2bdb2eb7d5c5f64648c9b149a71aa8f783614978007b007d009312c968a7143f499c922ecf7e95f27c2cd977565dda29657b32add151ca5472535827d490e74a966204b5ebe0b3f72a94209f398de3380a309ef65e48e29e14e820acf3edb4f6363dbb45360d99b26f676ae1d91f0763b217d2db25f70b078e131b0474000082b160018fe3acb770d6a8b1a4e5c9b24f06d299c66323f7a4dcb7b3b434d4904f6174cd4f52317af44ed1e3d9783c8dd3380d06e4793c9aec9edefe663dbb84080e1ec4a9993a3b6fb8f7e666e43afbbd381bc6a8a13bfbcea6d1ac913e8fa5484157a18ec2920b05141e068828b02e6860180b03d5d97b677730b79b1c3cdb49dc902918a7db801c25e5a80dd0452e4e6fbe342431faaa9edb4a149fe4adebb9679108439031595a9ece1c075281758aa0a6d34dce98be9d6cd3b30490e691206f9870a2048000254c400cc390a81e2f10b4a47cb5c522d517402e9c6751b778f24461b1ea4b56ba76f1dc556385c54e71530bfd6ae717e72f198bb29432f54b75c82d6419237eeb02d59bc6f73827d7b71b6fa7668440d88a110dfa406390a16abf54ec9023c20aac6fa7745f04592490c415ba872010081f5c0a0c1da26118020cc3a8a82ae7815c890db5a4e294159aa8836ef2c5aa4855bd6ab72039e8162eb452e64a3342b256627cd4c208d6c9577ba4f736825e8cfdd5709b3a4ab7dd59ed1d2c058085a8e12852d020334333923485610c30428214aaf512e034310894504d9518a4f567bf037b894020d199985858722e1c61bf2a9138c4c3205bb70301692188dda1e960e6af38e5d4d427e4b6009094756ffab5dff94bb0be863844b5df2e3ee989dccc94ea9f4088446ce0421df81979093e811701fd04a8498ff71c1f3906fb7988abc8c5c81297e5767dba2f4797ac501ff42325a70561c9dde0e9c4700caaf7774e880465d1035936bcc616228f9741c45b13bff472ed753e56cf5b2bbf125e957cb3493bad590f2c5c2448735e99ae2a968f38c17aa0b47f278e9ecb9e15095f2a6dab26a12949848c4a9e46165e46fcb22bb87052460dec2c441ac39414bf0bf1d1e28b92df17130a76201b3f312c56f6e7efda4d85530e886a8c71e0ea892b82e27e5b941a3fbeaa9d26d076f8a3a76da63ea108dc3f488c0d46
8	added	0	10075	\\x28b52ffd645b26055f004a84c8194bd098a63a003908c2fc64b4408a2aa2e8011108437046222ce3a862a6411bf6ff8954069162c922b1cf742f09dae5889eea8e647034fe61809390ed2e21522cad4c437215a02210ec14472d780177018b01f57a569b52c2bd35494a33e32edc3b3367c692320b6e8d43499b929cd235c9c9a9dbcfeefc9d444d49dab060b5f9f5b6f535256c3999243de4ecbaf1bd529a9274ea5f52351d26cd29514e2dd772168c96cd4bab6efebd6bb83f87f9f7b51e61423c46001199e1919f0012c21622e2b1c108119941c207232378f8a5da7ddffbbcef6f2ecef6e43e0e37d6a39193b763260d9b165699d4d7ca6f70a6f2013202c3e30384840b4ae71126f28b339b13fa85ba77eb6683bb4dcd25980b75bd7990c339d4f5f30645fdf9b5ae9aee339d47fe54965959875d955739750e9b80cf55d0a3d13d9c43a77e72df3bd47549dd1e81a078a9e7d7a2473e2b1a5bad5f7b54510f7f6bafd4c45d99564ddda49cfa15f3b6efe71a7a24a9bf87bb6ddb144a6ad5b4a47979f73da2a6a65599266916564d53a66193faae9bf73b6bb053d7e2ae5b7be49c50daf74baa53ff4dbd1eb9f7552ebb32eabdcf72ea9ef54e0c1792a0d1c40a2c04f00c4041c7941202ebcd223681bcfa194e05c30fc78de7e1d046cc387a286a30063b34bae2d7b960bc9d036c563ca00c690b7dfe4c0da70ee2ec9d8bd6b8aaecb0c46967f4cdd6fb2176b7d4ce8261589d3ad60f861bdc5976cd74967962b1289951744a729a160b1d29618608ceecdfbc9771f7d9a9cdd8a3110471de1777796b8c7659c4ba92d9a45199242fecabea34d992e73a3ef0d0c982891f12b0e085e7e1c860f488fa1eb5b865761d3b9fad97ffe4620f775bc41e554e7d936bca7bd76a74051f046b457d731a775b4add6471e70f1f45ffb5e09778a28947982d62e85ae8451631976be6854fd4f578790dd68f035ecc895ba36010ac1be735dd83d57a59dc5e576ebf7ecee64ebfb7f9ad395a0cafe580e1e78a737e09c0f7f0c6bd4333fedc6aa2493dffc9f6e8c5bca96f1b9cbf9a77ca6f9b513e5bef3d1a47cfd5bb756b1b952477f7a1be56dfdf29bf955c9bcd09a324cca97f228737cee125e594a4744d52b5f94ca72fd6269b94ace9d4339dcd7392a6124b9296346d95544da9b3fb568f334d015452549353562859a1bfb1fbf342a95a4452acc62294b3a056a9542a1f21346850cf8a22659931a8aef9b324ef83827563bbf74c66e429545fbb412b7233455efb5deb15839f8787736aced535d000c5e21c2ea3aeb1c827708ca758edd17599a8df072d5185f7aafb3670fea868c44cd1bc507f3014b7539fc03b9744aad0fdd7d0d6158474458176c8259138d5bb58067431b471f81ef4990dedef4108fc2ed710facc88e3eb9d715217c17a8225466593f621166cc145145398f03c1d543ccf736374ea1dba6dd7d6cdb679fdac2bd86d1c6ef35ea3ab954df2d2ae499b80b8f1fd480d2468789ee780e7e180601cad09acdb92d36bf0de76b8c13914b78cb6d77e1e8d4ee224d4499ca4236e60edb66db5aeb2d3599ce9e467e94d387c5555e5266765dcac3eaf92d3543fece3b611b4f5d37418e472c57896511e796697dc072b23323c80ae49278b661382baff80ac098a6c8ee191e797086311812e495a4446463e785d3b38c9affd92df232927cd1533ddb675b61f58a70b9bd6e5dd27000a2572e8408a197a081d06649c2b88d060b4e0802068878c5bc446705003ca0d1774f1440acff33030569426312bd32c2bb32eecba24795d5a25a90d6ec02d0f2c51c10e2e3ccf66bcb46c92d425272529294d2c40f856f0050ab08f66f46a555847799746715745f332ade261b5aa3cc669954f5a93a332cb314ccb349a1f45df4a57b03ac41d4acdde10325441810309e810c3f33c2d747460404698f171f1106fed9fd9555b688774748c98d1a5ea59d363566665d3c3300babb2a97e97ac205a77f5aa1969d88c326d46d4a4cd686a33cae454f9b6a8c17e9d6ba68332a8ecfb276fd929bf674561168555d73465939466f581831356c0904514283c02d4781e0e92f1c5bc3fc24ccc7afb27169cac29a534ab076e28d0c3c5872c82c8e07938648cee378bfbb35fc65df3df2fb92cec9a281b84a8619141a7f0e079b2e7795a183be38459d33449aa769ada008c11013ea2088f0780e7e140c003df7e7ef117fa8563404400e17c08e17729bfb505f1eeea57bdb341b17eef51dd55f9033f530227ea13ebefd1fada6dce1586b4a69a4bbc5339def1b0c8dc88f74b803142c3a90d8f24062311154d7583ef058246a8027b9025a5434ccd8824294d3a92081006445924a7c1a80f128013318ab29c52c4184344444424100924904044495290a4c5a0c30fdc0a096efd8acbb5bd8b11d9f93d652d6b451878185861b070a19174898605c201984af62958327c7c02e9a7867d39bac202abbcb883ee469d4053a2efc8da858aea17bf7511567608369f543a1f08a009ef959c9bb099b2235a1b6fd05aef86d458279496809fa14c996cedc34d8d46e1eda7ba1d54db6654c9925ca54339e44bf53f2baaad810f1dc40d2179521fc161c6f6aa09539f15ac0e14f90245cad90acae697d6a808cf47b0593f1f2c8fa2b2bb267436045e07146ded069cba227e8156cc879278056a93e566fd1f61805ebe8be98cbd354fb3e56b9636d8b8052c50eb75798f122333821ffebd2a5176c91d90ce5ab19995a7962fc1874b38c82a2a278802d636ee2dc5373a472f21b2f82b29c32d98e4806e6a5308559866361fda427cf29774f2872d19dde48160ce78bcd193b2a69ed257fac35bd13c90709e09af26960f4e1c66753e7de7be164b70c7e0a82e3b7389469ad4a67e8c89007175fcfb6083ffb91221a3fa87a6d646811a6ba5efe31a07d9cffe0c4f927f026ed697242b4c138a5260309a89bdfe9942098eed191c1e3d551a424478581d720ca163d014fd46eb122a7567f60ce85af289be67a5f69cca25d17c257933883647be2550ed1924fa73237b2cf8c9f50170b6f626dd08aad2413ccbb851f803797ee28934bbabd5b04d690f4a01dd325fedb6f1efacb70501a7cad96c2d40d056830c6b99cbed73597e3becb51d490f8ab2e588de990323d7ec612da4de6d2be019984f37eb766e294599a0af225cde2acf6fd7dd49181f575575fe0e907791e9e0f1a77e746322f64daeff9e0f0c491c6299eac0fa88d7d882e1c51b1333228f441e9e265ff429608f8ed5c8dda9f8d23a09625e58fa021c9cfceb4b5f3f342232f354bbb150a5421c2b5b68f348d601acb0fa2836c808b414798235f199b94515d82154dc57ad62831701d5031a248fb212d35258eccb06530c4ec2f3c601cc620e7a5f9ba4d33f5d04d828865c7953b4c4d13d7e17e99c490e09c1217ff6f76d50a52c5ee19af0f1f5cda74e1119158302f19b1e3c2649c79090ee4fa47c7072c44f36205a2c0ba745427bf7b392088890d86b3a0d6bd3e664e0b51f79009e17df167985631bf816160f092cfb240d1668e7ea992f578633346e0ea2fb75afa0f754b353bf1396a15e1ba08f016f2747e8d9b56ec4c90455b851ce4182866294235ac41221a65978319d25618948a8896d9bef1efbb911489196798911c1bddf44d2f3c948b85b2089a94cf01ba2f896b23012126e909c68fba7db7cfc24f8e56960e0fab921d460fc10f1a456bd94a699e0b4287ff7544f745fb527d2c81075a0b331e0d3ecd781e1293cc73ffd76bb5dc24cddba4be1802a389d437a1bbefcd376ea59814d5b5a9854c5deb9a20a7a64f1f49a0ddc983c01a76a181430dc86dc81dd5809b92870f2852baf25e5401a3e7c1202322ce686af54b44da74025d25a09314849343a05f25809c8ca047c194b13aa6179773968e08fc9c365d52881d039282e4ca9bd13358f7e6967848132b64c31e803a1b24f9500f94291a2c39760c12c2f9580545c8e7dcea3a230f734929260f9c712de8e86394ddc6462866f5a351cb1ff2d1e1511211d60ee6305d164319478c29e1536eb40ed308fcda03680240830c019ac792884ad94f85d361f000db81570268a36ee1b6fd48990d704993eb53dab673e76b62cdb369d60b3457b82fce2d56b81ddc18f004f5d922246946af029bf89970288c3d1a5cb223aa7441fffe971cae3910e80e3e04005fd0a169a9d6f2bb3d8b78ec14d48681e57a06d6f35af44f4363328cc4b5a584a0747776b599dca7f3e580908950f1bf32d1d80231f9712b8
9	added	0	10073	\\x28b52ffd645926cd5e000a84b0194ec0d66c7598fd188b34778f9b0b004529486561ff7f94f9cf12b883cc9f3a1a9bb788442a8b883c7d14fb4cf7028531621b3c89da40a814e958c327a5359226c2ef036f875c5530f0e4c8ac392201770173018c019e39ebf5ac363be1deda444d32e32edc5b23a5e69a320b6e8dc34993132527cba4a653b79fddf9bba9921355c382d5e6d7dbd6163961ebc926ca43cfae1bdf4b4d72fa4cdd74d824e55439ad5ccb55305a262d9a75f3ef5dc3fd39ccbfaf750913e201034424864bce01c8055b8888c7d6224424860c0b466078f8a5da7ddffbbcef732eced6e43e0e39d6a5d193b763a686c90ba3c8ea2be5395843f9001969e1f10122e372d2b98491fc62cdf6847ea1eeddcae1e08e53730673a1ae390f723887ba7edea0a83fbfd675d3bda673c9bfcab22beb308be5594e9dc325e073157469740fe7d0a99bdcf70f759da9db2510142ff5fc5aa4686cb57eed92453dfcadbd5693b3649a353b5939f52be66ddfcf357489a2fe1eeeb66d3befd2755972ca6a9a16efbe4b96865158a64dda855973661a26a9efba79bff3063b752deebab54bee09a77d3f539dfa73ea75c9e5a55d3fb9a72c14e5d43deb1f1ab4092e0461238400a0011ee890141581f5661197445e7d8da782611cd98819470fc50dc6e0874a57fc3e178cb74f80498a4794236da3cfafd1c0a98338fbe7a235b6283bcc38fd8cbed97a3fc4ee95da59300cab53c7fac19083bbcaae9aae224d2a5745651595133565a5425df291193144b0663fc725f7decbb8fbecd466ecd2088238ef8bbbbc3546bb2c626d9199765596495a6ad749abb399e73e498c740720664801c10910c4b1627489fa1eb5b869761d3f9fad97dfe4620f775bc42e594e9d936be7bd6b37ba820f82d5a2be398dbbad533959dcf9c33fd17f2df8194f2c7109b3451c5d1ba9c822e672d5a8f0495d8f97d760fd3ce0c59cb8f50906c1ba797ed33d58ad97c5ed75e5f6ebe76ceef47b9cdfdaa3c5f05a0f187eae38e76f007c0f73dc3f34e3cfed4692d4f39b6c975ecc9bfac6c1f9ab79777edb7cf2d97aefd2387aaedead5bd7b0266a771fea6bf5fdddf92d736d2627564d9853ff440e6f9c430b45c9899a2c73b238afe9f4c5ba64a3a64b3a754d67b39cd3cc5c13754d73b3264b4e9dddb77a0115d52849512a8a429f63f7e78553ad8874acc62294b3a046a150281f21346850cf8a62559115505df3774dde07052bc776ef9548c93b545fbb412b72b2435dfb5deb15839f87877b6aced559b038a9b887cba86b4c72071ce31dab5db25c26f5fbe0257ef09e75bf06ce5f258d9829c90bf50743713b7507fc7349a61add7f1d6d5dc148d79368875c92c953bd8b5f4417471b87ef45afd9d1fe1e8cc0ef720da3d78c38befe19257511ac26586a986659988b0c6680501871630308ea400282a01146a7fea1db766de56c9bd7cfba82dde6e136ef37ba5e99c5aab0c980c686f6a18912a08020a80008e258601caf09d67d51f337786f3be4e01c8a9b46db6b3f9746277112ea244ef21137b076dbb65ad74f67b1a6a33e4f5fc2618b65554e7257c649ebf32c6acefa611fb78da0addfa6c320972bc6b3ac72c9353b731fa48cbc701159249d17cd641475ff115d33926caec025cf2f12a622125926aa22323262c1eb4a81497eed97fc2e51d4dc5c51d36d5b67fb8115b35cd6e5dd174008095a28a253840e10c70810141d04641e256ed8609ce088a268878c5bc49ba4848817228862080f20084260bc247659306959322db3a82cb326cab2a48671b00c040001820d35783c1074472bc32c539b99656a2247e4b0400f930a4f4076f4a965158779b3d26447b13eab94e7288bf2759647f12caffa2c5979465d193569fe137d2bb5617588bb939abd901b50c0a0408a1852802048848e0e0c088c181f170ff1d6fe9a5db58d764847c788197daade351fbbb22b931e865d9895cdfa59282ba27557cf9292864929d3a4544d4d4a529352464dcab74516fb75ae9a2e5a41d9f74dbeb23bbfa5855d5975cd994da9593f7840c201283061440790001a401007c9f862de9f258cc4aeb7a14bf34d2c88cd6a4a4ab358e0584144920db45801411c3046f79bc5fdd92fe3aef9ef67a4755d4ba49091c00b7ac3050465100489307ec68959329b57ed7495408d69310f38784000401087011ef8f6f38babd02a1c03820188e72f08bfebfcd616c4bbab5ff5cf06c5fabd477567e50f7ccd0c4ed426d6dfa3f5b5db9c6b0bea9a3567fc533d1dff78584472c4fb335a8cd0705ac3254a8211a99266dde07b940a8245a8227b902525538a66449294261d92081006446124a7b9a80f126013318ba29c52c4204344442490402490404444495290a4c570048f3c07d962fc5256b5bd8a11dbfb9e4f95452950890efb4e5254ac3fba06c10043e88b8f3dca1547920fa1feeccd97a23e2c373daf74a01b4b4fd025f4c9ce763e9bfa80d8fac62b8be8049f34151f42a409e795e4a7309ab923562b6fd09a76c36a5e275c4b408f52a69ab62ee6a6f34759c4536511cad41955322757052bde87a5fa9f15d516b0870e72834e9ed44770d0b1fd55c2d447e55477887c0b9172e384f2c1556cfcea674f5eb3f6827f6ea2b2ab26723406eee789888703665d11c4c031cc4949bc020fc671b3e61f61fa6285706b0dd206115aaf91947c245a9f92fb498ca4e8fbe3770f4579e58800536bb147564e31df97b8b893b2fe7f5da2721f28ceda5ede323c463ff4d2f92c9c30427804732fd0e9430a0806b327d3f25a88533e9144fede24a399ec10ec138f6dba266b84a789f5d2c858b41812a767166812ccc0598005c367fedb237b09a11858bf65a85a328526c9dc972c11725ca576ffc060ca55d2ff28e05029da8b4a6facb40a5c4f10181915e00e914a8090f9325084c99da81506fc484cb93e238bb0933de2614ca99ef4085685853667183a39cdae6f688978af9b3d3e62a6e49bf83ec92f706a9ec7f94dfac918ce1cd796089e275ad06b1b496121930b0f185393366e0ab8a757fa6cbd513167057fe17333939cab0526ea2dc2609e9127eb16f36fca9b924055e052b6865398c7202bb4d8edf65777df0ff57a9444218f5f3f337326ff6835d4b11a3affb3157338c86f4535286e392bb93b68424ae613b7eab4b549f28fbe55b14407a674d1ece0c4b27e7461120c7bd2af9b0fed242db14c72c0744460d818edad16338242044432cfeb3ebe142116058091b056d911640d15b0435aca3722ff4197a67d908bcccad3e7c6c227057645b6d1e2319c8374af1e9a352a0f180d72fe88022f59eaf326808fa0605dedc1ae5103380bc0735cda9480cafdbc97824b03379d854bc7586c291e31cc8b52923fff2411a020cf69c5dad0f495daeee3a4824df241e8a7f8f9f9bd935d28ec887b4c75a395a926a236994086a6a16cc9ba18e2e5f52b500f3c0ece93c9ce724c61c61127ee8124d83b8411af0c9c91292ddd81a1f67f0760f92dd1a2a6d08781c963318900a04eca2869724832d3c7456306d6e59875b7cf150c9c05739eed840b9d5143f830ff6e52cb3c42e9a6c74b8844bb01f987cfe48a8262161c3e883a090be3dc2d9c8804067c7bebdde035372d520c85764644b0673c110b3e1d121e17c82f35007cc0a88b497932c9971b504c8af253399f740c1de5d532647e86366a143fa43ce937f5fc38cedea9fae8386ac341630f0a40e7c1244f13ae03bc5cb8af5f9aed66bb249f5aab0b67403c72ca449a027ccea7bddb335f30ad0961cb8a11e32a2ef8d982e36ba5b039d9046ed5262a24e6fe7747dcb17ce5dadd6900178d974c0698fa9036e53262511216a4eedc6480424f6b54c45a48dac969c8232cd896e9ece5014de80d8cb06b4123444c1e2eab4009a2cb416861b8c6f3297df46b791133cb581014a199884f3e84088c624c4e1e8e9b4b6aa95a49a26210667f9eb78535da6894c4f94770f8f734d433f190f90c2e56553208d10b6b34a984dc03431d388bda8a35c943f709b5b9392ab73c8a816c012a2580bcc3ac4c41216ba51cc9e5f2d3c920ad10339176a3e3713b0eb9bf74e414a9db5bdba2cc07fd8286a9088b045a12e4156f680a28077705780a491a31a6aaaf4f014dfc04b05ca2054e4f5d40ebac2ef7ea27c92953225d10a78d037dfa0d2cf454be196688dacf9d9b40687657a0cdde135e513479e6069606faaf9528c7b7dd6a9b30fc0a7d2b2d84cf61a3a7053b75043e3cf0f0
\.
COPY public.spans (run, digest, at, size, data) FROM stdin;
\.
COPY public.steps (run, n, id, kind, name, status, origin, duration_ms, input_tokens, output_tokens, cost_usd, context_limit) FROM stdin;
1	1	f90896-1	model	gpt-4o	ok	live	53.79986763000488	20	5	0.0001	128000
1	2	f90896-2	tool	lookup	ok	live	2.086162567138672	\N	\N	\N	\N
1	3	f90896-3	tool	scans	ok	live	5.028724670410156	\N	\N	\N	\N
1	4	f90896-4	model	gpt-4o	ok	live	7.976770401000977	\N	\N	\N	128000
3	1	3ed78c-1	model	gpt-4o	ok	live	22.162675857543945	20	5	0.0001	128000
3	2	3ed78c-2	tool	lookup	ok	live	0.7445812225341797	\N	\N	\N	\N
3	3	3ed78c-3	tool	scans	ok	live	1.0333061218261719	\N	\N	\N	\N
3	4	3ed78c-4	model	gpt-4o	ok	live	5.004644393920898	\N	\N	\N	128000
4	1	s1	agent	support	ok	live	250	\N	\N	\N	\N
4	2	s2	model	gpt-4o	ok	recorded	250	100	10	0.00035	128000
4	3	s3	tool	lookup_order	ok	edited	250	\N	\N	\N	\N
4	4	s4	retrieval	search	ok	live	250	\N	\N	\N	\N
4	5	s5	http	GET shop.test	ok	live	250	\N	\N	\N	\N
4	6	s6	state	state	ok	live	250	\N	\N	\N	\N
4	7	s7	model	gpt-4o	ok	live	250	100	10	0.00035	128000
4	8	s8	input	input	ok	stubbed	250	\N	\N	\N	\N
4	9	s9	tool	notify	error	live	250	\N	\N	\N	\N
4	10	s10	tool	audit	ok	live	250	\N	\N	\N	\N
4	11	s11	tool	refund	blocked	live	250	\N	\N	\N	\N
4	12	s12	span	work	incomplete	live	\N	\N	\N	\N	\N
6	1	s1	model	gpt-4o	ok	live	250	100	10	0.00035	128000
6	2	s2	tool	lookup_order	ok	live	250	\N	\N	\N	\N
8	1	22a4f7-1	model	gpt-4o	ok	recorded	25.89583396911621	20	5	0.0001	128000
8	2	22a4f7-2	tool	lookup	ok	recorded	1.4100074768066406	\N	\N	\N	\N
8	3	22a4f7-3	tool	scans	ok	recorded	2.4530887603759766	\N	\N	\N	\N
8	4	22a4f7-4	model	gpt-4o	ok	live	26.702404022216797	\N	\N	\N	128000
9	1	c41cca-1	model	gpt-4o	ok	recorded	18.5854434967041	20	5	0.0001	128000
9	2	c41cca-2	tool	lookup	ok	recorded	10.324239730834961	\N	\N	\N	\N
9	3	c41cca-3	tool	scans	ok	recorded	2.5970935821533203	\N	\N	\N	\N
9	4	c41cca-4	model	gpt-4o	ok	live	11.589765548706055	\N	\N	\N	128000
\.
COPY public.texts (key, run, words) FROM stdin;
\.
COPY public.tokens (id, digest, project, role, name, created_at, revoked_at) FROM stdin;
cda419a2	\\x612732b1c3c26149953e8d481586c5bf0f945e06fb06130d33ec4cae21e22a5b	shop	admin		1798224745.653152	\N
6ff90ce5	\\x7f5349a0aad4249bb137e68908291b9b83efe5b5301f6f7374d34a5ba46c00fb	other	reader		1798224745.7153447	\N
7f379801	\\x43e18976b7f7e37b0218f85ccf231725eda34239f602a9fe4a74fd12c2d6db37	shop	reader	reader	1798224746.4919794	\N
ad0bdca4	\\x21e33b9cd655345e0b9c39a30eb0f5b85ce227e14967a47b9271d13e0ce5d740	shop	writer	revoked	1798224746.5444767	1798224748.4663568
\.
COPY public.uploads (project, digest, start, at, data) FROM stdin;
\.
COPY public.workers (id, project, token, name, offers) FROM stdin;
\.
SELECT pg_catalog.setval('public.audit_key_seq', 11, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 3, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 2, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 1, true);
SELECT pg_catalog.setval('public.runs_key_seq', 9, true);
SELECT pg_catalog.setval('public.search_key_seq', 8, true);
SELECT pg_catalog.setval('public.texts_key_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.facets
    ADD CONSTRAINT facets_pkey PRIMARY KEY (run, kind, digest);
ALTER TABLE ONLY public.job_trials
    ADD CONSTRAINT job_trials_pkey PRIMARY KEY (job, number);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (run, step, name);
ALTER TABLE ONLY public.model_limits
    ADD CONSTRAINT model_limits_pkey PRIMARY KEY (project, model);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.search
    ADD CONSTRAINT search_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_pkey PRIMARY KEY (run, writer, start);
ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_pkey PRIMARY KEY (run, digest);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (run, n);
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT texts_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (project, digest, start);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX audit_by_project ON public.audit USING btree (project, key);
CREATE INDEX facets_by_digest ON public.facets USING btree (kind, digest, run);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX job_trials_by_run ON public.job_trials USING btree (run);
CREATE INDEX jobs_by_run ON public.jobs USING btree (project, run);
CREATE INDEX jobs_by_status ON public.jobs USING btree (status, project);
CREATE INDEX jobs_by_time ON public.jobs USING btree (project, submitted_at);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE UNIQUE INDEX runs_by_id ON public.runs USING btree (project, id);
CREATE INDEX runs_by_parent ON public.runs USING btree (project, parent_run, at);
CREATE INDEX runs_by_session ON public.runs USING btree (project, session, at);
CREATE INDEX runs_by_status ON public.runs USING btree (project, status, at);
CREATE INDEX runs_by_time ON public.runs USING btree (project, at);
CREATE INDEX runs_by_user ON public.runs USING btree (project, "user", at);
CREATE INDEX search_by_run ON public.search USING btree (run);
CREATE INDEX search_by_term ON public.search USING gin (terms);
CREATE INDEX texts_by_run ON public.texts USING btree (run);
CREATE UNIQUE INDEX tokens_by_digest ON public.tokens USING btree (digest);
CREATE STATISTICS public.facets_together ON kind, digest FROM public.facets;
ALTER STATISTICS public.facets_together OWNER TO postgres;
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.facets
    ADD CONSTRAINT facets_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_trials
    ADD CONSTRAINT job_trials_job_fkey FOREIGN KEY (job) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
ALTER TABLE ONLY public.search
    ADD CONSTRAINT search_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT texts_run_fkey FOREIGN KEY (run) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_project_fkey FOREIGN KEY (project) REFERENCES public.projects(name);
