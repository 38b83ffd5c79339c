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
    worker_name text COLLATE pg_catalog."C",
    lease text,
    attempts integer NOT NULL,
    losses integer NOT NULL,
    may_write boolean NOT NULL,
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
    summary bytea,
    derived integer DEFAULT 0 NOT NULL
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
    context_limit bigint,
    context_tokens bigint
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
0005
\.
COPY public.audit (key, project, at, who, action, detail) FROM stdin;
1	shop	1798878898.029351	a test	token.create	\\x7b22746f6b656e223a223232653066303361222c22726f6c65223a2261646d696e222c226e616d65223a22227d
2	other	1798878898.0339634	a test	token.create	\\x7b22746f6b656e223a226331383663313063222c22726f6c65223a22726561646572222c226e616d65223a22227d
3	shop	1798878898.1768274	22e0f03a	token.create	\\x7b22746f6b656e223a226432613166383535222c22726f6c65223a22726561646572222c226e616d65223a22726561646572227d
4	shop	1798878898.1855874	22e0f03a	token.create	\\x7b22746f6b656e223a223662383137623264222c22726f6c65223a22777269746572222c226e616d65223a227265766f6b6564227d
5	shop	1798878898.3319225	22e0f03a	token.revoke	\\x7b22746f6b656e223a223662383137623264227d
6	shop	1798878899.0360985	22e0f03a	delete	\\x7b2272756e73223a5b22646531653765643030303031225d7d
7	shop	1798878899.0639262	22e0f03a	retention	\\x7b2264617973223a33363530307d
8	shop	1798878899.3634846	22e0f03a	job.limit	\\x7b226d6f64656c223a226770742d346f222c226a6f6273223a347d
9	shop	1798878899.8927166	22e0f03a	job.submit	\\x7b226a6f62223a22663661353433353632643037222c2272756e223a22313139663463303939373866222c226b696e64223a22666f726b222c227072696f72697479223a302c22616c6c6f77223a5b5d7d
10	shop	1798878901.0004468	22e0f03a	export	\\x7b2272756e223a22313139663463303939373866227d
11	shop	1798878903.224391	22e0f03a	job.submit	\\x7b226a6f62223a22666336393966306362333032222c2272756e223a22313139663463303939373866222c226b696e64223a22666f726b222c227072696f72697479223a302c22616c6c6f77223a5b5d7d
\.
COPY public.drafts (run, extent, at) FROM stdin;
6	2	1798878898.8725538
\.
COPY public.facets (run, kind, digest) FROM stdin;
3	model	2920865875547341122
1	label	599149406356987198
3	tool	-8339259448642623100
3	tool	8613663502910835280
1	label	-821564582786356252
1	tool	-8339259448642623100
3	tag	4904101542166120699
1	tool	8613663502910835280
1	model	2920865875547341122
1	label	2527321855497642701
1	tag	5749186466063198117
3	start_up	-8442270552511136027
1	tag	4904101542166120699
1	label	5070612272317321779
3	tag	6137914978974958978
1	tag	977215838814927147
1	tag	6137914978974958978
4	tool	7447108977567851102
4	tool	-5628615810470162860
4	model	2920865875547341122
6	model	2920865875547341122
4	label	2483585317082935645
4	tag	2993586900970448857
6	tag	6014620322316246598
4	tool	-1769206404077380401
4	tool	-7716246260711646982
4	tool	-7255739544303329004
4	tag	977215838814927147
4	tag	4904101542166120699
6	tag	4904101542166120699
4	tag	1446024407499778481
6	tool	7447108977567851102
4	label	689800994248798017
8	label	4186466214659648749
8	tag	5749186466063198117
8	tag	4904101542166120699
8	tool	8613663502910835280
8	label	4284001439153981414
8	tag	977215838814927147
8	tag	6137914978974958978
8	tool	-8339259448642623100
8	label	2804045920143389487
8	label	-725027406305878732
8	model	2920865875547341122
9	tag	977215838814927147
9	tag	6137914978974958978
9	label	4284001439153981414
9	label	-725027406305878732
9	label	2804045920143389487
9	tool	-8339259448642623100
9	model	2920865875547341122
9	tool	8613663502910835280
9	tag	5749186466063198117
9	tag	4904101542166120699
9	label	4186466214659648749
\.
COPY public.job_trials (job, number, run, at, document) FROM stdin;
f6a543562d07	1	51020df94a38	1798878902.0566118	\\x7b2272756e223a22353130323064663934613338222c22696e646578223a312c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d
f6a543562d07	0	aaed5bf3041a	1798878902.1081226	\\x7b2272756e223a22616165643562663330343161222c22696e646578223a302c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d
\.
COPY public.jobs (id, project, run, status, version, priority, submitted_at, submitted_by, needs, ticket, waits_for, worker_name, lease, attempts, losses, may_write, talk, document, result) FROM stdin;
f6a543562d07	shop	119f4c09978f	done	5	0	1798878899.890383	22e0f03a	\\x7b226e616d65223a226167656e742e7079222c2274616773223a7b22656e76223a2270726f64227d2c226d6f64656c73223a5b226770742d346f225d2c227065726d697473223a5b5d2c22686f6d65223a22373732363132363031313230383939383634332f3136343236227d	\N	\N	staging-1	\N	1	0	f	\\x7b227175657374696f6e73223a307d	\\x7b226964223a22663661353433353632643037222c2276657273696f6e223a312c22737461747573223a22717565756564222c2273706563223a7b226b696e64223a22666f726b222c2272756e223a22313139663463303939373866222c22666f726b223a7b226174223a226d6f64656c2332222c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c2c2261726773223a6e756c6c2c227374617465223a5b5d2c227265706c79223a6e756c6c2c22696e707574223a6e756c6c2c2273797374656d223a6e756c6c2c226465736372696265223a5b5d2c22736574223a5b5d2c226d6f64656c223a6e756c6c2c22626173655f75726c223a6e756c6c2c226469616c656374223a6e756c6c2c226b65795f656e76223a6e756c6c2c22616c6c6f77223a5b5d2c22726572756e223a5b5d2c2273747562223a5b5d2c226f6e6c795f73746570223a66616c73652c2270726f6772616d223a5b5d7d2c22747269616c73223a322c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c226a75646765223a6e756c6c2c22626173656c696e65223a66616c73652c227377656570223a5b5d2c2270657274757262223a5b5d2c226d61785f636f7374223a6e756c6c2c22627564676574223a34302c22706172616c6c656c223a342c2261736b223a66616c73657d2c22636f6d6d616e64223a22706c617968656164206a6f627320666f726b20313139663463303939373866202d2d617420276d6f64656c233227202d6e2032202d2d636865636b205c2227686172626f75722720696e206f75747075745c22222c2270726f6772657373223a7b22646f6e65223a322c22746f74616c223a322c22636f73745f757364223a6e756c6c2c22657374696d6174655f757364223a6e756c6c7d2c22747269616c73223a5b5d2c226e6f746573223a5b5d2c227175657374696f6e223a6e756c6c2c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c7d	\\x7b2272756e73223a5b22616165643562663330343161222c22353130323064663934613338225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a302c2272617465223a312e302c22696e74657276616c223a5b302e33343233382c312e305d2c227061746873223a5b7b2270617468223a5b5d2c2272756e73223a5b22616165643562663330343161222c22353130323064663934613338225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a307d5d2c226b696e64223a22666f726b222c226a6f62223a22663661353433353632643037222c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c2261726d73223a5b7b2272756e73223a5b22616165643562663330343161222c22353130323064663934613338225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a302c2272617465223a312e302c22696e74657276616c223a5b302e33343233382c312e305d2c227061746873223a5b7b2270617468223a5b5d2c2272756e73223a5b22616165643562663330343161222c22353130323064663934613338225d2c22706173736564223a322c226661696c6564223a302c22756e64656369646564223a307d5d2c226e616d65223a22222c22636f6d70617269736f6e223a6e756c6c7d5d2c22626173656c696e65223a6e756c6c2c22636f6d70617269736f6e223a6e756c6c2c22747269616c73223a5b7b2272756e223a22616165643562663330343161222c22696e646578223a302c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d2c7b2272756e223a22353130323064663934613338222c22696e646578223a312c2261726d223a22222c2273746570223a342c226f7574636f6d65223a22646f6e65222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c2c227265706f7274223a6e756c6c2c22636865636b73223a5b7b22636865636b223a2227686172626f75722720696e206f7574707574222c2276657264696374223a22706173736564222c22726561736f6e223a6e756c6c7d5d2c2270617468223a5b5d2c22636f73745f757364223a6e756c6c7d5d2c22636f73745f757364223a6e756c6c2c2273746f70706564223a6e756c6c7d
fc699f0cb302	shop	119f4c09978f	queued	2	0	1798878903.2236207	22e0f03a	\\x7b226e616d65223a226167656e742e7079222c2274616773223a7b22656e76223a2270726f64227d2c226d6f64656c73223a5b226770742d346f225d2c227065726d697473223a5b5d2c22686f6d65223a22373732363132363031313230383939383634332f3136343236227d	2	No worker is running. Start one with: playhead worker	\N	\N	0	0	f	\\x7b227175657374696f6e73223a307d	\\x7b226964223a22666336393966306362333032222c2276657273696f6e223a312c22737461747573223a22717565756564222c2273706563223a7b226b696e64223a22666f726b222c2272756e223a22313139663463303939373866222c22666f726b223a7b226174223a226d6f64656c2332222c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c2c2261726773223a6e756c6c2c227374617465223a5b5d2c227265706c79223a6e756c6c2c22696e707574223a6e756c6c2c2273797374656d223a6e756c6c2c226465736372696265223a5b5d2c22736574223a5b5d2c226d6f64656c223a6e756c6c2c22626173655f75726c223a6e756c6c2c226469616c656374223a6e756c6c2c226b65795f656e76223a6e756c6c2c22616c6c6f77223a5b5d2c22726572756e223a5b5d2c2273747562223a5b5d2c226f6e6c795f73746570223a66616c73652c2270726f6772616d223a5b5d7d2c22747269616c73223a312c22636865636b73223a5b2227686172626f75722720696e206f7574707574225d2c226a75646765223a6e756c6c2c22626173656c696e65223a66616c73652c227377656570223a5b5d2c2270657274757262223a5b5d2c226d61785f636f7374223a6e756c6c2c22627564676574223a34302c22706172616c6c656c223a342c2261736b223a66616c73657d2c22636f6d6d616e64223a22706c617968656164206a6f627320666f726b20313139663463303939373866202d2d617420276d6f64656c233227202d2d636865636b205c2227686172626f75722720696e206f75747075745c22222c2270726f6772657373223a7b22646f6e65223a302c22746f74616c223a312c22636f73745f757364223a302e302c22657374696d6174655f757364223a6e756c6c7d2c22747269616c73223a5b5d2c226e6f746573223a5b5d2c227175657374696f6e223a6e756c6c2c22726573756c74223a6e756c6c2c226572726f72223a6e756c6c7d	\\x6e756c6c
\.
COPY public.labels (run, step, name, value, at) FROM stdin;
1	d368a8-2	cause	\\x74727565	1798878898.5726025
\.
COPY public.model_limits (project, model, jobs) FROM stdin;
shop	gpt-4o	4
\.
COPY public.procrastinate_events (id, job_id, type, at) FROM stdin;
3	2	deferred	2027-01-02 08:35:03.223093+00
\.
COPY public.procrastinate_jobs (id, queue_name, task_name, priority, lock, queueing_lock, args, status, scheduled_at, attempts, abort_requested, worker_id) FROM stdin;
2	ccd4a0a5fa3681cd33b71dc5ffce11cf	playhead.job	0	\N	\N	{"job": "fc699f0cb302"}	todo	\N	0	f	\N
\.
COPY public.procrastinate_periodic_defers (id, task_name, defer_timestamp, job_id, periodic_id) FROM stdin;
\.
COPY public.procrastinate_workers (id, last_heartbeat) FROM stdin;
\.
COPY public.projects (name, keep_days) FROM stdin;
other	\N
shop	36500
\.
COPY public.runs (key, project, id, status, at, session, "user", parent_run, summary, derived) FROM stdin;
1	shop	119f4c09978f	ok	1798878892.8009007	s-1	\N	\N	\\x7b226964223a22313139663463303939373866222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383837383839322e383030393030372c226475726174696f6e5f6d73223a3733302e363233343833363537383336392c22657869745f636f6465223a302c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b2276657264696374223a2277726f6e67227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
2	shop	126408f50940	\N	1798878894.911851	\N	\N	\N	\\x7b226964223a22313236343038663530393430222c226e616d65223a22757669636f726e222c22737461747573223a22696e746572727570746564222c22737461727465645f6174223a313739383837383839342e3931313835312c226475726174696f6e5f6d73223a3638312e333934353737303236333637322c22657869745f636f6465223a2d31352c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a302c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a6e756c6c2c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
3	shop	c75d2e205d59	ok	1798878895.293075	\N	\N	\N	\\x7b226964223a22633735643265323035643539222c226e616d65223a22504f5354202f63686174222c22737461747573223a226f6b222c22737461727465645f6174223a313739383837383839352e3239333037352c226475726174696f6e5f6d73223a39322e31373039353337353036313033352c22657869745f636f6465223a6e756c6c2c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
4	shop	5a3b1e000001	blocked	1780000000	s1	u1	7f3a9c01b2d4	\\x7b226964223a22356133623165303030303031222c226e616d65223a226167656e742e7079222c22737461747573223a22626c6f636b6564222c22737461727465645f6174223a313738303030303030302e302c226475726174696f6e5f6d73223a31333030302e302c22657869745f636f6465223a342c22706172656e745f72756e223a22376633613963303162326434222c22706172656e745f73746570223a332c2273657373696f6e223a227331222c2275736572223a227531222c2274616773223a7b22656e76223a2274657374227d2c226c6162656c73223a7b227374617273223a327d2c22737465705f636f756e74223a31322c22696e7075745f746f6b656e73223a3230302c226f75747075745f746f6b656e73223a32302c22636f73745f757364223a302e303030372c2270726f6d70745f76657273696f6e223a223234373234653539222c22726561736f6e223a22726566756e6420776173206e6f7420616c6c6f7765642e222c2270726f626c656d73223a5b2241206368696c642070726f6365737320776173206e6f74207265636f726465642e225d2c226564697473223a5b222d2d6172677320277b5c226f726465725f69645c223a20313034337d27225d2c22696d706f72746564223a6e756c6c7d	1
6	shop	d4af70000001	running	1780000000	\N	\N	\N	\\x7b226964223a22643461663730303030303031222c226e616d65223a226167656e742e7079222c22737461747573223a2272756e6e696e67222c22737461727465645f6174223a313738303030303030302e302c226475726174696f6e5f6d73223a6e756c6c2c22657869745f636f6465223a6e756c6c2c22706172656e745f72756e223a6e756c6c2c22706172656e745f73746570223a6e756c6c2c2273657373696f6e223a6e756c6c2c2275736572223a6e756c6c2c2274616773223a7b7d2c226c6162656c73223a7b7d2c22737465705f636f756e74223a322c22696e7075745f746f6b656e73223a3130302c226f75747075745f746f6b656e73223a31302c22636f73745f757364223a302e30303033352c2270726f6d70745f76657273696f6e223a223537663730646436222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
7	shop	de1e7ed00001	\N	1798878899.0368493	\N	\N	\N	\\x2264656c6574656422	1
8	shop	51020df94a38	ok	1798878901.3708982	s-1	\N	119f4c09978f	\\x7b226964223a22353130323064663934613338222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383837383930312e333730383938322c226475726174696f6e5f6d73223a3630332e383830363433383434363034352c22657869745f636f6465223a302c22706172656e745f72756e223a22313139663463303939373866222c22706172656e745f73746570223a342c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b226a6f62223a22663661353433353632643037222c22636865636b223a22706173736564227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
9	shop	aaed5bf3041a	ok	1798878901.369794	s-1	\N	119f4c09978f	\\x7b226964223a22616165643562663330343161222c226e616d65223a226167656e742e7079222c22737461747573223a226f6b222c22737461727465645f6174223a313739383837383930312e3336393739342c226475726174696f6e5f6d73223a3639392e363730303736333730323339332c22657869745f636f6465223a302c22706172656e745f72756e223a22313139663463303939373866222c22706172656e745f73746570223a342c2273657373696f6e223a22732d31222c2275736572223a6e756c6c2c2274616773223a7b22656e76223a2270726f64227d2c226c6162656c73223a7b226a6f62223a22663661353433353632643037222c22636865636b223a22706173736564227d2c22737465705f636f756e74223a342c22696e7075745f746f6b656e73223a6e756c6c2c226f75747075745f746f6b656e73223a6e756c6c2c22636f73745f757364223a6e756c6c2c2270726f6d70745f76657273696f6e223a223363643531353535222c22726561736f6e223a6e756c6c2c2270726f626c656d73223a5b5d2c226564697473223a5b5d2c22696d706f72746564223a6e756c6c7d	1
\.
COPY public.search (key, run, sieve, words, terms) FROM stdin;
1	1	\\x00000911003fb1a0000f1e002403907c6a14500d00901400000c472484146400004d00884250411406300a828b11c80913300090822114d900e0000036000300d022180000e800845f21240000b500a08184068be1001411050a00600081112800d205000018001100bd00842e00145000120a0905510000009c180644a081240900417200004228f4c0005e00c082272800182aa0bb000082a02b382b004282004600b18409f300422800118e81429068002448008241000000280600005042d1000030c00009065ca00a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour ecdc6eb7 1241 41b8 996b cf9672aca83f 1798878893 456442 0 7244772560758053 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '1241' '17' '1798878893' '1j' '2' '2026' '250' '3' '30' '4' '41b8' '456442' '5' '50' '6' '7' '7244772560758053' '8' '996b' 'a' 'aa' 'agent' 'at' 'cf9672aca83f' 'code' 'depot' 'ecdc6eb7' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
2	2	\\x00	 uvicorn 	'uvicorn' '¶73686f70'
3	3	\\x0000440081a0c011905c501441f1812c99c030000500a090035a41000918003828000521006a0a8600120050c600111688c98100e82c00611124281406a70cf2009e93001400418400000000839142110000f900000b98090000000000cc180021090353675630f88300884600ac93000ca8a0003c00064b302800c5004103067400006200565b004228145a60b04c56a0003612000081008800001400c01400c6a000000000054b09003a81002ec0651128000c4300489000c00022003082000009000090005f0048000900820e09	 post chat ¶ it is at the harbour b1cc1f08 ea43 4e35 8d6a aa82a709381d 1798878895 3848975 0 5621768335805053 ¶ is a 17 late ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798878895' '1j' '2' '2026' '250' '3' '30' '3848975' '4' '4e35' '5' '50' '5621768335805053' '6' '7' '8' '8d6a' 'a' 'aa' 'aa82a709381d' 'at' 'b1cc1f08' 'chat' 'code' 'depot' 'ea43' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'late' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'post' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'x' 'y' 'yielded' '¶' '¶73686f70'
4	4	\\x150086440624922e0000210000090f99000c00c90000a00063188144ca0084e27384242e002281062128500065a31260c900ae300b3000a0f200210000a08941001944540a3100420050c64428421400004873004121008a1900001200002400000000058100c093820090f04d2887aa41c0008200008a0600a8c01400069060004284880300001200030acce782b63e111874500c420000484100000000004800117200823b33214f004200a9002171a0a85060500000003045a02221005000a00053a084240005c0226042c5000030da00004d4241005000210c00008109cc6000000054a0520092da850000cd00500032422f0c814830a6140000003053000000b106a4248800000000	 agent py ¶ refund was not allowed ¶ 1 2 ¶ rule 0 refund within 4 days rule 1 refund within 5 days rule 2 refund within 6 days rule 3 refund within 7 days rule 4 refund within 8 days rule 5 refund within 9 days rule 6 refund within 10 days rule 7 refund within 11 days rule 8 refund within 12 days rule 9 refund within 13 days rule 10 refund within 14 days rule 11 refund within 15 days ¶ where is order 1042 请 退 款 ¶ rule 0 refund within 4 days rule 1 refund within 5 days rule 2 refund within 6 days rule 3 refund within 7 days rule 4 refund within 8 days rule 5 refund within 9 days rule 6 refund within 10 days rule 7 refund within 11 days rule 8 refund within 12 days rule 9 refund within 13 days rule 10 refund within 14 days rule 11 refund within 15 days be brief ¶ order id 1042 ¶ lost ¶ order id 1043 ¶ due 2026 03 01 lock lock ¶ query refunds ¶ text rule 1 refund within 5 days score 0 91 text we ship mondays ¶ http shop test label ¶ plan refund ¶ sorry it is lost ¶ prompt ¶ refund it ¶ oserror no route ¶ noted 	'0' '01' '03' '1' '10' '1042' '1043' '11' '12' '13' '14' '15' '2' '2026' '3' '4' '5' '6' '7' '8' '9' '91' 'agent' 'allowed' 'be' 'brief' 'days' 'due' 'http' 'id' 'is' 'it' 'label' 'lock' 'lost' 'mondays' 'no' 'not' 'noted' 'order' 'oserror' 'plan' 'prompt' 'py' 'query' 'refund' 'refunds' 'route' 'rule' 'score' 'ship' 'shop' 'sorry' 'test' 'text' 'was' 'we' 'where' 'within' '¶' '¶73686f70' '款' '请' '退'
6	6	\\xa118000000005305c000c09981420021245003005000c6fa28488371184200003088a6	 agent py ¶ you are a support agent ¶ where is 1042 ¶ order id 1042 ¶ status lost 	'1042' 'a' 'agent' 'are' 'id' 'is' 'lost' 'order' 'py' 'status' 'support' 'where' 'you' '¶' '¶73686f70'
7	8	\\x00000b000037b100000f1e002403007c6a14500d00901400000c472484146405004d00886250411406300ac68b11c80903b40090822114d900e0000014000300d0221821004800535f21240000b500a0009c068b81001411000a00600081112800d705000018000000bd00842400145000120a0905510000009c180644a081240900417200004228f4c0005e00c082a700001c2aa0bb000082a02b182b284282004600b58409a300422800118e81429068002448008241000000000600005042d1000030c00009065ca04a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour 813fe47c dfaf 410a a7eb 4e7962e51e49 1798878901 9000368 0 44877058253230784 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798878901' '1j' '2' '2026' '250' '3' '30' '4' '410a' '44877058253230784' '4e7962e51e49' '5' '50' '6' '7' '8' '813fe47c' '9000368' 'a' 'a7eb' 'aa' 'agent' 'at' 'code' 'depot' 'dfaf' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
8	9	\\x000009000037b100000f1e002403007c6a14500d60901400000c472484146400004d00884250431406300a828b11ec0903300090822114d900e0000014000300d0221800034800005f21240000b500a00084068b81005411000a00600081112800d205000018000006bd0084240014d400120a9905550000009d180644a081240b00417200004228f4c0005e00c082270000183ba0fb000082a02b182b004282004600b58409a300722800118e81429068002448008241000050000600005072d1000030c00009065ca00a	 agent py ¶ where is order a 17 ¶ order a 17 ¶ the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour ¶ note the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour the parcel left the depot on monday it was last seen at the harbour values 1 2 3 4 5 6 six 7 lines 8 w aa inf 0x10000000000000000000000000000000000000000000000000000000000000 1j 1 50 1 3 00000000 0000 0000 0000 000000000009 labels a pdf 2026 03 01 09 30 00 2 3 4 2026 03 01t09 30 00 00 00 1 x 1 y 2 grams 250 code sea a 17 row 4 a 1 shelf ¶ yielded depot returned harbour ¶ it is at the harbour ¶ it is at the harbour e45ef0e4 77ef 432f b713 8415432713f2 1798878901 9314768 0 48973836463308507 	'0' '00' '0000' '00000000' '000000000009' '01' '01t09' '03' '09' '0x10000000000000000000000000000000000000000000000000000000000000' '1' '17' '1798878901' '1j' '2' '2026' '250' '3' '30' '4' '432f' '48973836463308507' '5' '50' '6' '7' '77ef' '8' '8415432713f2' '9314768' 'a' 'aa' 'agent' 'at' 'b713' 'code' 'depot' 'e45ef0e4' 'grams' 'harbour' 'inf' 'is' 'it' 'labels' 'last' 'left' 'lines' 'monday' 'note' 'on' 'order' 'parcel' 'pdf' 'py' 'returned' 'row' 'sea' 'seen' 'shelf' 'six' 'the' 'values' 'w' 'was' 'where' 'x' 'y' 'yielded' '¶' '¶73686f70'
\.
COPY public.segments (run, writer, start, size, data) FROM stdin;
1	added	0	9333	\\x28b52ffd6475238556006a7b641845e09a3607182cb60c510c4a30a4241c3acea2813290721db0f1917dadfddf52115bc4fe4fdab6d02e1bb035c3a34bf590478df2482f192d59595bdf382650e69a003ed0fc4965016c0173019deb5213516da35a88dbb8af8f4fb8ef2b6a1dd5361998b4785f5eea3c4435efeb6bccca9b166adb97ac6ebbced95e94dd1139dcb3b93ffbaef3beef2f2fa5b84d7df6a046a9d67d05656c029128053dcfcbfbf66ecb7e77b96fcff833d24d8d091b9c139fbd0b9b11a51b9c9a52871b9c132842e498a8f991c53ddff1ee9eaf2aeb8d79f2d5a50a7f76b2767f12077ea150f4e1bcd1fb5c954e7d3cd8e474a8f1608362d4237e46ca3eeb5467953faa3f66ab52695165372a238dea73d5254d7a6b6eefeea4c9ef4665bd7bbe7e17f1b82f0f794d96fcecfc51eff2ebf3e4fbadfa1c65fbbedcfcece9877ffdac31e79797b773923473fd6cee52cf77dbf2b3adfe1db558ea78753fe33ceea3dda77563be9f81db26dab650e344610886a108a4f5bb2d8db7ef1dfdf5b9d96de79f3dabd47abe28fbf5afcae6cffe148222d1267a2711a55f7fc4df3aa0e444900544257509c04043b70d236ddea686818df6a658962c031d952ff9c9290102ebbeea7535dc3090db382c5b1118b76159b729ba1d7f949140385848db40383939212eb71c78f6e53fdaf7b36de376b299124b9d6f7cfaec72d29eac88761ff5b46ecc77c7c2980ecb0a0b946bc6c675cd8427e93cbf3477b4265b35cbe6a9a575ff8c74be06907e6ab07dc7ad318eb1bb6f8ac5d727f5fed68873ed7d7a89fada3abf846dbea5bea4c5e3670fb22226cbb2e7fbfc92a54a8ba06e532288f280c06ff3bc4ab58da32050ad4fee9c14277074aa5fd5677f7930f9156f7dcddd4952ef9eb5b83b07abb84dcdbdaddb449dd69177d4aac73ba10d43dd8851d7d46a22b60c9c88b0404a8eeb9a099d9f7d76b6eadbdd57b7e3dd73371eef67e7f9db8ed9762ec3d3b62ede9267ccf3edab5b42651c520eec34f0eb9f4c93ee7a97a16da3daa68538cd53dd94c8b3e6304a9bf6a544bc29a771a84fdb3e8d2b799a473511f76c4756493f7b8eb379c4226e55f62ed2368d6e2d96bda7284d7d5af8f577444c062a33df141d7254642de3b3cd424ed6659cede41debd655d146b74fb77dea692c350bb2382bcc354e356132d56d29fa7c3e1f0f372a54d4119b6607a21f2ab7fbf469a3874a5a1516ef088366bfaa3ce34e62d344575bc6a78cdf6af25453f32cbbb7fd0c197a40cf3285199360f6139ef42bcc3f0b8db8faf9922babfa8cf49931eee8e52b43ef53d72fcf4e1297d151fd4b9666fffa13be957dd6d1b6a94ddba62c96efe558e796c4b8edc1fa4dd6d15876ccba049635d6757947eca63ad64f97c4c82b6e5b623795d375fed649ebb3eece677aef6b9296e7ebabb6f6b84fc471018058b94246cb9616d745e3e5ba2e1be7d76fd5522963ab2a95dedecd2d299658a6d27877b8258dbe10f43a8ee37abc0c10dc175597ebba125cd7cc9fe7c791b67f1b7777742ff552a5776996521ce7f3755ea7beceebb44cd4b69f95482b963ae6dcaeee98b188754accb6bb3518261df23c6ba2a62f3451ef347a1bc7d9137832954e12db1d5193a66d491f86dd679f0a3408421698273b2431331886f59bb39b7afcc1234819294e0a94aeeb6a7076df167ee016fa3810f43c0ed4b6904afbe0b241c8940a45705c97eae43c2fc4853c2ff4dde8103283c9110e042e18e79fbad08a960343a293f8318544a2cf877a1cfd80a61b1247f13e0d715eddb787675b6768b1c7eef1019211390e1410d9715d570d1a1a928d89131e465feaceffa6bae518eb37343427e97ccd8e1f77c12ffc423a82e0077a21674fa1cdc3aaed76f468260269168a68d671229a5111cdc28dfb9cba99a15fbe6d4ac42e7c7abe3c17d457b787dff7795a1782a22df479103864437484d1f2e21ac0e2ba6674ce6bee7e331205bf8b29f8853ccf4be201c748462574b8705d3326ceffbccd7ef78fce6ef7cd1715eabeed1bdd8852a544dd02e2bac2ebba6a9cad93033b8e7656e45d08d358e260b482ca05e0ba66188ce4c5a71f6d0a9cc2936c488cb8357d66c3ba23ca2bae6ee798d45db427fbad4e9af674c7ca45af7e8fde27f2a652984cce83f7dfb1dacb1fef6d3b6c1f579f7fcbb23ea3f557df1a350e0d81eca821a5624829991111499282a403510404511893104a780312a0f3288ba2a052c418434444442410092490404492489224c7c0221caffb7109faffbdda12955107019f02958045e84b0c4c05e664d4bd16a0973ebe7520627f64902d45cb60932ffcfbff225f2a500be323ecafcf2b77d08562147cee3ee8893bbff6c5d80582d6cff23db44365a18e15a21af800625ae4af24880c93c68e680ade2035de0d75542714958086a04c77daeae69c289872e4b46a70a2ae17b96a58ea7283c1aa6955cb2054f9b1afa5c6cf5524531bc901c6cd9d5a0c48e17fd892d4526e84fdc565c906b87f16f2a00b0061791e65f435996d03e1d1b4c8613dc0192d8c46300c330492b4a0d6986f7c4325e8b7e6378d93f25c364e9b6c681e1efab5aee4073e92eca93f480fc829595a14f07d5bba3496a7e55fb3df58b658e1568aa605e4b7907809eba59b1266801719bfda318d793ba0e34b159871cceb3b0d5b3886f5325cfe44ae9934d423ddc79496c5baf485ac229f76d58de1be684d4dd6720317ae6a8149f91381def7f01272c1008be3b8352d8a2667a5b7df440870d5fb3e9781471dc9a268206c0ad0aeacd4575d6382c8f99fc33645554003d2d1b80d18cae81d065c3019aacaf13831811d9ec3c863351a47f454957c7297d091aa99fb0d2b417850b73f247f011b65193ca7a45e0cc6241a8650fd82de9654c2330317928b04b8c095433a00b31a22f14e50397dd1671f36facf08e8f77d99cfc568755b20f94238007e72bdb4f1ff4dfe8620607f9ee1ffb9363624ecbc89bfb485ddcfe867e23259c99ca0c00107cb199be3ab4194ca0adece56b2726b9fadf6d6ddee5cb229800c69d90dbbbba019277163e8acca0580e00f0c521dec0debc7ae4d39a13bf371f9c12208c55afe1a788c7ca183288f7df103e1d524999d8d3f40460b6988fe54405ce542b677e45b0abcf8aea2412c23f237692c25139badc6c99b5dd9931d131e7cde34d09f0dc38a0c8039c294b686b6f29881b30b5c6c9e94c716b4a4e08b4dab554275ae5bdeae3c436198a72bd30aeccc932a79ea297a112a00cf40c54768514040fb26572013e211b2d99f737e9864e10ba5279cbce1ca6ef8359554d4b940d2492de12bd89f08fe3ed4a38523ff64316751bbe0d991b87b81245c00fb6d19e176c6ad43aa66612b3d795db464295c630303b1c062e310b03f5644b27f88a9c50532d923095f1d7eb7bbf49cca69240e9fe4a09a5a2ba6a85eca43910ebc46698fc94b4cac5baedc6f5ad26478664308f3c53e4c8fd6550a5b845e1fb090bef9191e847d681003320e45a82ef918a022fd2b9f24e0b27897a4788ff81a0838c40bc55dc1239d47c21d9994ca3d12b01945a818411da6e22b106b485f017197bd9a77f828984d3488a4b5067e5886b51a3a0da54677d41755e3994cb34085b9a33e9ef9b8d6e40a39b5cb7249f09af50d9c3e0a755e54f683534d198621176014e3d75164cae409d07d20233554ea12301d8c9b5a6bc64d8746efa456388a0029623bb9897193b33cfe28c93d1563b042b72064cd80cd6cfb56c312911627cb98580c85a7ddb2928e105442423ebfc333c853d08f2081e49f87265d9e250d97bf8725a2b7a38683484d0271c93b63b32514072491d87340d4bfe2d48b79936352925504cf7f03a1a210a4011660b964
2	added	0	719	\\x28b52ffd64cf01a50e00369d5d3570a74d077cac1a022040000894b4ff1ff8892cd5dedd20b67d14fab6db6731426fb3de2c2ce6b1a5b6b1dd6c3ffef6d35577328a0e52004b005300cd41ad45892782200604458cf6de509ab679daa617f3b68c7faf57c3ae67973c29d172fd7d2d28cfae782285838014cf8045fbfb148f71f0404103062c0d0008b040405328102a28f99a081026b8d405563491f74942cb9a9463de2dc81549e4bd5a5b4d26d30a97bbbaea72b513589d6530efb5029bb75e33d6ba956ed7aabae4bbbc586ab90ce9996bcdfb4e9322754cb067ce3d0b27720937c93d0b8e02d203d290141e900607020f0c8d47606cb9d372cbb5e4e468913bad15cf3217ee4b1c88113d50f3501a44b3d6a49a05c7834263c1e11089a09c49ee385173676f9eb469ce4e297c2db702d9ad66527da10f99b3bff759c6c25bcff6e27eef3aa963de217782dd8e1cb1dc71dab3cc22b6bcf8ec8ef338f7ad125521757646a2b584f39720e32441e29e45e4246f37a4bd4c99e4d16070401ace7e2023204042c310e90d4df2234a2b06c2c88e386fa69f1c8b4c199d0d96ed7bf11487456a008540603d3064b9edc12bafff38e143d00ecf20a470c87a781519c1e031e29706b9f331293cd797e4c2524c84ac529401511e542352dc31bf920d7c
3	added	0	9717	\\x28b52ffd64f524755a005a80d0184ae054db3684bf1457f0d89008b88b5a8a23212fcc1086673102674863f816d1eb6e8b7c0bddff9f4b4bcfcf933ab9106905ee7aa4d55825d86e22222291effca15986240a850cffefa8056b016d0179010e1d736dc5dbfd88010903dd6f1bf5c9945294a2844d12677c92dfa1fb7b22f8f4cc760f172d3a7066bfc63b137eee39565ab42e59acae497ae7552c46539fcee10d6f9c3bfd9e089fdd8270f2768a955d94cc5e8333229b438a539426ad8cbba8ebe8dcf73134e3cd86780e5d1339f48b339bd349aeb54828164569b18ab068a9d1cdbf37ed22151b1e2934546c6430f1c9f47aa9468337ef4cd7d08ca14ca66bcd73169c3b4d3f3b74ca8a56cc2c8aca2e4c4e972545c8c2b4acca28a8ca8cd22246a78cd2885e358b2ceaab88aae84759bcc86d931648ca1eb6649a813eb3a14d216da1cde1d337e7e9cfdc5b28e7f0eb4cd718baf36b0f5bad5f77bff5f57265dfcfb473c871de9dfe156f956d37eff0aa262ba3ea7d871616296d922c2dcbb02cd330397dd34afd9d41b04fd7dea65b3bf44d339b04f270d1a2c3a7bf865e87ae59d58ad34fd5c2369f5ead774cb86043102798c0dcf00cd042868c11e2e8cd1e7e0155fa190ee5ba2112cc8a55352592993de8d366ecf07b2f6f8ec3795fbc65d8e474d2963dac2f2d62d344715fb126b2b27ad58bc5bca5f3000b164a20c085150198f03c18d8e7d0e117e354797d71a73fd3bc37bf6d16f96ceb3bfc281c1a2c363a5a38740f362ca870746854527074b4c880020f161a3ea176dfaf9f378793ddd7a32acbf2d7958ca69824e5fedce5dfd7665a2fdd7a04930fb2616d7911abeaf4b5fafede7c05736d26278c92309f7ef12c578c528ad23549d5c5fa45c5a15b72b3594ed284b1a4684953a5922a296d765f5a399d9c2689f2e9f456eb70a349d131de529464c69b94194bca7c3ac866b9ad712769528a52baa638f9747bb13bff4649298e588edafcbab2f525a5caa763cbb954caa4e81d67d38defa5fe180ab2d1ce3b9a8bb30db95f5f631d7edfe71040988c3420cda9d8e2d02db739748c3fb36987148a53998db9cf45fbfe8e92364951b2e9f6ce44d187588e46dd3f88c3bdfdbd78ab5b8f40f037e52e5f21d8d9114cd73ac5dc4543c3393467ea274e88489c63c9aee530e80b38c537563bbc269b9da6dfe73654e39062d5eafe08ce176abf861f65827232fdb9cedb3e7d01ef40bf1ff75f435b530ed25404da1cf743e2d07af10ae86268e3eeebe53988fb2dd30efa8cc7c6d73b9f9ccec139bfc7d1109faec978ca34ecba26144a70601ea068e8e0c9e8e1f3e99d493f6bca6d158ea5521f4453cac4ca28eca2ae6be220451402040f488cf03c053c0f06f47dd6c4d16dc5e941f0aeec4e8373e75532dadecf3ffc63fa47fe9ab17f743c4ca60e2b1c4739ba55b6d59ac6e99bafd76e166736183f4b2f2c3852160adbfead4d561345df22ade9725d95cfd24be52c996619e5b16202c8b26645cd2c42d81427e8d20aa029427053170efd37ad920ee892a2a4c3c38382d71445487e0d72bdcc56d93adb8bc3d71cbd502b5a566651f53e558980287e6021060ceda37c9f771e08c65c675eefd29938a470387b67a235aea2dd617c76be8aa5f73bbc3d476d75e812ba59aeebf4739d066f12199f26350d6e516901860d50184288e7e13e2a6a5516010e272aa8610614033c2f3ef78ac2b2995f445f3a82d51dde4468ae2b80d0c1a4c0012fa8f03c0f091919940d162d544cbcc35bfb6736d516da1c19191fe593ac8bc5c2304a8b4f59ac2ca35376556aa12a34e9a6b59250c324cc3409a94993506a1266718a2edb3bb15f679ad92007425eb237bf31aca2288bba6295554124b0192105237cf8e0118083e7c1f8f8decbfb21a5baacb79dc349665166550900647448c2005944f53c182c3ef79bbdfdd927dfa6f9ef63aeebb2b0186690c187153388099e277b9e8784aff34d98766974d3d4b5c312472811420e183c003c0f0602957b7bf14936a14d3865e38289a616871b9cb760f35b5b0eef8d5ea87736e7d1cbd7a9b76aba08ce17ee332e2c9e0eb1b94efada6dce3445b4a6e9da3b94e3504edf78a7e20ea9f1ee8f5817293c34b878c4616cc00352709ad0cd7d9d919a5a9431a262342fb593a8a4636335ee9816cb695114452a3834d06056eb7994444a3035cd174baa2a26473576fbfa4242df4c7dede6ac67919b78ed25821ba8427b14059d53c86624292849860382081086c4a240cf83b91e12e023298aa29852841843464444241009249048244992242d068aa4884149675105d450503910957fe61d440dc73658c59deee5a37ea3fa4bea2c575a6347b9b1eb16e80a860818126b325a9d539a8fd67e4334445998d98948763e8ca019ff4a96ff4cf4fb1db19a7983d5703794d63ae1f5045c1b65da813611659274ea5eee29b46e5a357f2af6dba2599b81424e91cd997a97554d7be102de1555c301a7447b5fe75142c1b8fbb0971104519441234916af0c6bc4acb180437b9a9504aafb6ccdf13dc9f41f1066299808288cc910095384160b6cc84c119e411c0e9e475bd270826b3ad5e8a84f2d739c48fd0a79f926a9901d80a4639d8d9de437bf82d7aed864d364724a5650ba92804a5a092ddd95e7592ee415c2eb5c59260a123a3b4b9c35bc53c1cecc3c49f83eccd0da4884120f0e491117d0ffb3fa70b259b7861533e37502893216e754b117860df974b174ae1c380de059315171e6b84868a503fd1dc64a298b8fdcaed23abf013af7f18097d923cd19ca3685dfa6af6d20dbed15f6eb01ca77c44d9c85ae248817194c76577481626dd8077e2815f116b09425acb3c0c46945c46a8d610511de1ea2e161d78a9393dcd2ead549d408b23226951cbe471f5c1812397f613e5711c0468d70b81cc8a5b7f9b3d20943676cbee5859ae9efd59b32e675c0009e9223a7eff8cfdeb7a48023b82dd063da42b9c0bb7230d1b40bd9a7b1efa84a070296f464480630b79d592646e6c4ab6cf06badd0ce2ebd885864ec969e9119723bcec8a2ee205af398c45924a8ca497c60d617830ec425f56b0b4dc8bae7ead7ff817052e1e514074289880bc4a12f6b51dc44389164381b2f38922154776c15cf9b241a7eb007a161c783a9ca02992d9111b6b1f860888dfa83100f2a8e764310dd8a432b6422e6365993800b80c1a546c5f104262b0eade902349eb26fc0d39d3328b6a3a6045e9bcbba2bba7a64f15f066a159fe5d0898a92e9ad98942bca33220a587b477993340aa5a0fc16359709e8af9bd525fff0ff4dca442fcccd65860d44bfc94aa8fbbaaf05318919413d3961cc4592a3e0e4e18d683ce62008f11d77879c828587da8281a15ce36ba4cb8e692a0a07565ba15bd8d21b8a06b621917dd67435ba49f87277ed6b58825ddd221ebb76fc709cca526013a7b1819c17ca2c9b61e91ce98bd1b98b2e736253ae59507043326c08920a60a851a17f84c7d25e7a2c7fe8366d57516e7a7b5f246fcd298e577b4203a29084025224715cc4c9bbb85dcac7751a28d0ccf6d509f94b313d2a474c127b84029c06c94a518728454355caf8f7b6554146c3240f91df800cdc500d56ae29f0741359d162c73603fc2d5ed704367ae7465f258a89a450486a630f84e483404c2c8bd4d3195119558608346321c092c065de188f196fde7092499034acb6b37ffa90c213c4ea684ff6ca3e85ae13dc09287d07da992905dce86c0922b61356cc253fe345a8e6a7004257471d41f043a0194759d04a0c40cec8b75c1390932e739bd42e67a63c645b3209da392f25d36f9ee1d0307c4abae3630944470394d903636034a47a02878070f463f7064e45dd1d3ac23ce27ce6a1525656527632321cb036d84918dceb39be743609f74d24eff6a8c4afa22689d203312486bbc522ba044597b85a2e349111d9aaeea1a9a684482fdcba78c3e6d51710eed2d9b282d43e6dc5490497626fd14ffa9ac5d3a6965854a9ae8e1419b6622dcc07e240787d5be6edb1bb70a751515b75761804d23a0eb458a6e11bf0ee80
4	added	0	9271	\\x28b52ffd643723bd4c00ba63b01443a0b0360740eff515bd8787fb7772fec459c80330f193e216f41fd0deb03f9124aeacb52aed9bec56d8b39ddfb50dfed754dbd6d64656d6ee95ae09f45f1f8fe3ffff321e012b013e01dd06ee37dcf3aee1bd210d4f9fe5c44722f36b3fd26d03c793f62d2aea99c42acf5a2f7cd1c43453efaca44f5afe2e2d4bd414dfb6fb9f5ac64d4a9b9b6ae377aeee4d2debb693342f8da647dadd492e72eb116fcef1a8f7c99165968d1c896f89cf69b884e9ed91b8a6cbf2725d9b1cbf358e34d118defcbac0ceb6c4c7687995be7b5c9ea8865ea21cefef52507cbe6fe72586ddf2bbf43bc7fdc55732f1dfc4e749b7a32ffec61ce53a738ef977a1f827eefc4f2408b3dfc8ba614cf5e29be87e7513ef7b7e77121f937a7cf56c23b4a489bffbbcef5ba9acf8fdbe48dc378967a32e612f3e47fbedfcbbb79d5e3771d27df131ed9adfbdfdb0858517f5e293f96f3fe2f0d0b041e56157004244f6fbb8f29a1bd53438f26299ed9667489c0890e399c31bcb64705dfa5cc7e9fdb716977439c7b4bfa52ed5871a713ebfb3e2dbf02b5f139f7ac4e5cde477344c77cce579ded3d6392e4f9a1e4dfdca4693553259eff33e4f055a93493c7b97bdf8e546bffb17472b586859c7b4ef7e7512c112939a0672b8516b234445953e417f6a0d1a91e6bbf5def8bbad63df615ede98f8b844819e254d7ca3f38635e20c80a0d65a23bda57d34d1584d9b3313e5b71c5fa5d6dd067b9178c6efab2cefa894cb17f3d618ddbd2cf5eea61ebffb8d69ba7374e4b0ac731bd7b8795fec66de7da39adb13e53909c36e19388c6131e44d9917aa356828fdeebbf426fedddd06fece95e6190d776e7bf1433e9a997b319c378cc325acb5210b5c59abfa6c8a855a9d54610a4459cee3b64b7227ceccb29e39f1e37089ba78f10357bad47a546b3dd3e78fd11a1f9e64e3be985f259c77c7fb24246bbd80712633a90c6aad7cd2f4437cb071ae4bfb15855f510afcc0ef9724ff56c26ecfb776c3904b9d2d0f5438de9059516b45d330e41666c8b17180e3454c7d9082a7cf8a7f4b45f2e20d7a360c152ce9b962c068c69c5a17d41a44204d3f6be299eeaf7ed2f43ed1978c6733a7ae34fd14e468d2beaf139d695d3ed7717624cbf272ddbc9d67ceefc7896f0393661eb39679cfd180e9f1b9ef035f9defdc01898e1b210167dc04bd6aad61c0708cade38423312df74735a6e517e4c52e441b7f03cb84497104e633426b4d5357f775b605825ad0a51a3840012f414669fa9e59d32457d3e511772b6feefbce4c54e6ea8a5a1b9317cbbe638127eb81208a024c240cb9f00044ad5543ad5548fafa54d4cfa4e7440e87b0148af47d1f0b4552c5602b3444583c331274f099358990a23ceb8966beb4cffcacdd4d1245e8b2c4fa3b77665bd7cc7b7210c999204386f4b880e029d124b6c4d658830443033b3094e879127ff6bb54a40058ba682a0ca8b5eecfa2f7b34f8a1818a2c366cc7a52546f4e9b278e5688dcccbdcc288cc512f226c9d0842f4614a2a42c5b2c776db292c8b9d3204d4d0284be676eb5ea6194e58e1116109614782ec48b0f83a19daf4e33af940cb04c2274ea6c48506bdd73eace7be63adbdefae8552a6c45cb1240041c78d54eea72b16cd89d5add673b17684f2d94aa8a9ba403432e96d410d55a9774e9429dc0ce955a9dbaaf0b5b27956a458a91458f18a759ad412052a9337e4c50717d4b7cf396e7db144e1109b53a33a5852b791404aa28148acb90020550883447866aad5352d30914567cdcb5f928efd432cebd3881027562d5c4071719ba0501576aea14dc99659cc332bad4b2bc4f7cbcf588b2ad53891c6876a40281e5a821b932c8ccd488489224190ee104841865147492de1260d32c07721cc69432d028421223a104128a88344d3aa160b05e7edcc250511ea39982418ac98df6147c0dda78e0f3c06f55fd298e02e3b9cb394b047ef8419d329300552998f0ed296c06d19847ae1be3637ec451f38ba97a275c80bf70a3e49679c2fc42c8fc356c67a171bb2c4499793b596fa87f1a245e24b35f0b9482c6096515e03d4ca21fd99386ed006ecbcdcc2a82ec1d58ff783918362ba9b82b6b4da6ee83ae203eee3edce25c84cacd46a02ab7e70620e2ec1cf219a0af2a3c52a5b719fbe5b8e35cb01ccdad02ce255642d51decc2ec07b5cb5c50f0d06dd8485de4ef1adf49f40825bf00522bb610c220d82c3463bc4a72b3c9156f617031adaf02268fda190175432817466654d9727541edd5fc5d766e462fd45b483c308508fdf91edc8f8a4f42360d3402d2a419c357b59c18034d17a49fa8a2409cc8db96c0a7d677533fd0fdc5630937bc04f0bd805c898b62afcf6dbc68822bc1b591a63729b8bdb612490571d90fb15172e3532749b80f3751677206041a1b72e946be287836dea46925be0074c36de2acbd048a4c7179f75a747e9bed705c45ad85e682e9dc6ba2ec7a0fd3e1576cb9708cff8981137277a16c6e43c6c7e7bd482dd8ec3c1fb67dbc062b71047a3ba99757f6ed48a5052a0487452a5ae3cc1fae507f1b85440ff68c79a14338b6161db0829a6dcc0a89106eed2dd781b93be0331360de485c42d15952b8c1bc2024789fa5b5acdf60920f4665930b80427611c85a5902241e217863f6e432a8e33f2cecc165c64ff7cc319d597e8510ef7f2676d6969ac9ef3f52c67ff9220ed134285cb2a22395edd0520c0f3f2081d0d485bae8cf33fb3c32ca130191c57b64116dc6946f17bd176117ad8519cbe49891d06e011fd0064c0b1a9a5e5cd5d2d4df6c7c60eb2fa41fc0b8ad9d557c521b9fc0d3cfecc2430e1a75c29540b5392cfa6903d8e932ffb2dc5ecb4dc025cb1aee92b61eb4f86a65af71dd8af2fa9d2f2e90bd5e9f1b132368e3d60c1dec71120d18dc154bdd70ce2780212252a54b09450f7eea0860914bf6a9f33a16d32f10fffc0723a04ebbd339c7f690f794b043cd8b508dd83a2b5be02497f7b3ab3232d9fe798d65a8fe5668e4b274a750923729b79a2e3929aaa86c7f0d3633cc8cb18204a8c1cab5e43728f4d0961b17e43f9d73194d90049bf0ee229da717c4a5540aac15321ccf567e69ea3ebf69aa089fc45e1bac4d25f799d270952734f6e0982a35bd69bf9de1c1693ca479bf5350f56e388ca94b31cb87057706fb6eea920d0e73c3c644f198986149c09cebc0bbc0b72e85ab42c906453d65da5b2ae17bd68451b3d1c03cb145b0e5af691c6b334b8875a9193e88180d5016cc98b23711b0d967cd5c69fe6ba5fface187d04ae770981e32ed8cfdc9f6e72d9fb7e77130e8335468f8b4254273fedfbd078bbb203b2cf93a162e7630893a4c4f4f516b9cdcf4dafabc31e90f50bb4fb38ed2fe8710a83d5f22c3ce4642d3d35bf4d734ea11b639fa4f4a32b08576e0f4b42515417124feb9a298db
6	added	0	1841	\\x28b52ffd6431065d1b0096ad8b3b604d920ee410323d40e15f3218351a02828842b4d3acb55b6ec7bd37d9cd6ed29a24a472a2d6408a2bdb2eb7d5c5f64648c9b149a71aa8f783614978007b007d009312c968a7143f499c922ecf7e95f27c2cd977565dda29657b32add151ca5472535827d490e74a966204b5ebe0b3f72a94209f398de3380a309ef65e48e29e14e820acf3edb4f6363dbb45360d99b26f676ae1d91f0763b217d2db25f70b078e131b0474000082b160018fe3acb770d6a8b1a4e5c9b24f06d299c66323f7a4dcb7b3b434d4904f6174cd4f52317af44ed1e3d9783c8dd3380d06e4793c9aec9edefe663dbb84080e1ec4a9993a3b6fb8f7e666e43afbbd381bc6a8a13bfbcea6d1ac913e8fa5484157a18ec2920b05141e068828b02e6860180b03d5d97b677730b79b1c3cdb49dc902918a7db801c25e5a80dd0452e4e6fbe342431faaa9edb4a149fe4adebb9679108439031595a9ece1c075281758aa0a6d34dce98be9d6cd3b30490e691206f9870a2048000254c400cc390a81e2f10b4a47cb5c522d517402e9c6751b778f24461b1ea4b56ba76f1dc556385c54e71530bfd6ae717e72f198bb29432f54b75c82d6419237eeb02d59bc6f73827d7b71b6fa7668440d88a110dfa406390a16abf54ec9023c20aac6fa7745f04592490c415ba872010081f5c0a0c1da26118020cc3a8a82ae7815c890db5a4e294159aa8836ef2c5aa4855bd6ab72039e8162eb452e64a3342b256627cd4c208d6c9577ba4f736825e8cfdd5709b3a4ab7dd59ed1d2c058085a8e12852d020334333923485610c30428214aaf512e034310894504d9518a4f567bf037b894020d199985858722e1c61bf2a9138c4c3205bb70301692188dda1e960e6af38e5d4d427e4b6009094756ffab5dff94bb0be863844b5df2e3ee989dccc94ea9f4088446ce0421df81979093e811701fd04a8498ff71c1f3906fb7988abc8c5c81297e5767dba2f4797ac501ff42325a70561c9dde0e9c4700caaf7774e880465d1035936bcc616228f9741c45b13bff472ed753e56cf5b2bbf125e957cb3493bad590f2c5c2448735e99ae2a968f38c17aa0b47f278e9ecb9e15095f2a6dab26a12949848c4a9e46165e46fcb22bb87052460dec2c441ac39414bf0bf1d1e28b92df17130a76201b3f312c56f6e7efda4d85530e886a8c71e0ea892b82e27e5b941a3fbeaa9d26d076f8a3a76da63ea108dc3f488c0d46
8	added	0	10147	\\x28b52ffd64a326dd5f003a85d0194c0057d21cb6800356bf23685f3ea68e168503fe55fbf4fa2b803dda6fd6ec960ada5236d95e6edbdca4b84f13f9f99d453f8f1a43f6df99af5e766f2f6d22a56de75d9d114235a802a2587607790176019001dbb7b727a5674958b55be34fcaa414a55499e2e4d36b5777fe4da2a4146b544b6b7ead6d5d9152e5d371e5dc286152f48fb3e9c6f7d2cf50cd36d57dc1ec9153546559fe5af334f5242925ca27e5560ce5525d95ebca6efebde9b73f7ff9f7ad1e5d3e3a3cf00089e1918fe0c181f601d2a1b9f80089018206211e74b885d67d9ffbbcef6f2ece75e43efe36d5a39093b75f2a94354dd3a4a3f19afc067b93171e212e3a5e78806021d93cba447eb1b7399f5ba673976e3678dbd09cb958a6ebcd5b0cce9fa69fb705f5e7d79a6ab6f7368ffc8adc54b1a8caa295cea763300dfb186a3d0a9dc3f9f3e923f7bd335d67e8f6c85af04ecfaf418f5c4e34ae5abff6a89afefdd6de615796c5adea32297dfa05b3b6ef67fa7914a73f87376dd792f728bbaeeacab8fb1e4d5886c58b9264ccb00bc3b24b4edf54e37e670df6e91adc746b8f9cf349fb7e86faf4dfd0eb916314adb28e8b5394964fe7aa778448200010bc18aa80e01940040e192364e9cd20a60171f43d0eb55f18dbce8c2ed8752c186fb7e092930e2843ba429fdf0bc1a75b9cbd63d11a5793fd657c7642d72abdff61770addaafd3eead3b17efb6df046d9d4db2872847259b1aaa694e22429941922230608f6f66f3c72eeb98cb7cf3e6bc61e85d6e2bc2fdef2d6d7dc32883555992aaa7251dfc9ca55338fe928b1030c281081030213b8f03c1b2c428f420d6adea661e773e522ff8b39c7db06b147954fdf645af2dcad1a4ded5b4babe91ba3f1a695d04d0677feef49f4df6a3fc381343cba6c1043b7422b328831997a2b5c8796d796761c7b3106dc9a045b4b35ce6bb6b7b47219d45e53cc7efd989a37fddce6b7e668f0bb9563bfcf14e7fc11d8e7f0c6a7ef8c3baf9a484ecf3fb23dc218ee52edd183794fd736387734ef92df35937caedc7b14869e2977e9d6352a29eeed3f7dabbebf4b5ecbdc8ac9e9a2a4cba77720066f9cbf4a8c528a526592aacd7b9bbe58d3d0a264795bcd7292a68c25454b9ab44aaaa4b4d57d29c7f9e434d1cbd56c2af9f6cea428c98c039f4429202555639089a9369b4c2693171f33664cae82204591184c4d736749dc8b69e9a66ecfd19091974c7debb615c4c892786b77ab536cbb8e0ee7d09ca9b7684142710e069baeafc825f08b9754ed51c5324dbf6f2db084e7aafb3570eea828bc4c91b44c7ffb81dba74be09d2b2251e8fe6b686b6a214d49a0fd7145240ee52e86015d0c6dfc3d07bdb7a1ddbd85ec6f997ed07b218eaf7742391db4740467129b2c893d1092c4105218818408cfc3a1c4f33c2c843ebd3335ed56bad134a79f35b59bc6c168dc6b34bd582cecc2a8298bd81405071050d0f0d18013cff31cf03c1b2bc2d09a2cdd569c5e83b7b6bf0dce1fa879badeda7914ba888b4c1771910ea859ba69bb6a4d6367abd8dbe267e9696070a5aa2846622c0c23ab8eabe234d1eeea305a682bed341bb6984c2f8e619447eeedcc7d3b098191014459b3a22616a16b8a1374e906d014a16853191e716e892e1410a822450a48488806afe90523f9b55bf27b14e3a4b9a0b7695be7da595a5d95a9c22eeebe0cd8445d70040c363c1b2c3ccf46165ec2d03f50131c06601c267ed05c9cd88020687f841bc40c6c44e626052a34a0cff32c1056d815a989b226cc8ad785559514af6c832b5062460f3eecc0e13ccf0db10a6551558c3123e2848d0c57a080fa6842cfaa97d64f95ecfa6a82f98b4e6894d5a4a31d37d9aeea3b4a628ecdfc24fad26942d51fde4868e682f8a0001e1c406086179ee7498183e3e2e1418c1716fff0d6fedea6ba42fb838323bc842e51ce9afeb2300b93dc755957854db4abc40a9a7453ae925176c908cb64444d998c6426232c4e936e832df6eb4cbd0d6231d9f7479eb24b7ecb382d19a929c328aa92555611a002090c4c51a7221e0142789e0d4bf860de1f5de4657dfd916a2bac925958359910415a6e68220716cfb3012374bf19dc9fdd126e9aff7ea63265587659a2450d1813890c9e077b9e2785b0134e59664d1589e94b374de92052c30a2d3c1102f400f03c1b0e70f66be7165fa157f8c5a3030fce73f0fd56f25b578bf7463bea9d6d41da3d37f556e5cebe270303ea91eacf4dfada6bced445b4269a33dea11cef7018446ec0fb325c84ccf059c3a3484148444513ddf6b919a999451927549ccc8e0b8251a832831025a1538a661424294d3a920810064459a4c6b1a60f1200042d8aa29c42c4182222222212880412482022499224693170e4103011090e7f2d3b9bb89e315283f3f34b1b2c10bc0ed570b14c55cc8b4da9d37d2e785940d9b18f8d4c4b6ee21b2bff39f197141496b0e2357ada29e7b6c5147caf7d09d39dd7ce5ee37f8243b219487e4a8bf251001a4aaf64680ea3cc3be20fe00df6d06eb8e3ea84bc08a04ecad4c31694efc4fc14fc14abcf8ca220c96a57eebae501fac1abf627acba9e8fb893771c499d0a161ad496bf92a18a20739d0fa347b04d71665ef271c71a70d53321486306f2bfa1d4776b326783e1759311eb4110292e302a80c2a825895cf0c06c38e199093272e6e0b89cbddf86b4323771a8615712ddb0fd1f35d9d31b20014bbe43ff73fe52ac94f908702db8dadb96f53f80ff0508c1c04cb2e4ad0c40726d82a964a8731e13728c6d5c66bd414127c9d9bd609999385d0feec2078109ef3caf69b636d92210819e4dfa75d6204fdaf4cac8bd6861929667e6e944728de3cb680eb4dcf05bbe840e1830b469efa891d2841ffb8448441057aff4571f1c729810183d6434e877b669e156121aae2648797e39985cd208c874c68e0965463dfac0e04932fbf7daaa88eefc911cfae9ea678fa8545c72e58c4147bf09f986f0109075ffa207602b7987e03132f29c46b0581b5992129907614b68c7b38ef51d45085a28e59602205beb17ba0c4ad211f6acdaa8f866f27fe9f93d8f8c5532f9ee0d92819a8cc7dff1ebbf44b80a029aa3bb601eb89127421c2cb258cb2ea7cfac013bedeba7253e306dc3b49533ba44e7d99db5907a6badf8ce207c8a5c87faf62c921b403f64645e7eab82f63949b3a851d54829824131ac3a0095d48fee9d12db9e96d7a8476811d2b5046ac07bb42b7088fff2cb046491a844be9ca6be2816b9122142127858b1dae008325c80f7af1c24f337aa3e88a04500ebfd546381f242dd349b69fd38fee14a882d943848309cc972b00e4820f9601fcc83498d5c4476db87041e23083e7d755282eaa771586661314c6be85e4cb04455871164d1731627d38b34691d8685082d19e1b80226d1089400f97d56ea4d542494930190df98413f65140aeac407d06f183c159951f5a180dbd47131b9568405f97e98ed83cf11ece4f6b4627cfc85447aa76125a810d1325a4e1a4e4d3b85c0d60c8e017e7e165bc20ace3770792c0aba4109caeec98051f28c2af7d426923402d619ca38d07572aab37f87a829713603c56c899e1853f7b9808884fbe4bccf74a4bc244f0b1eed64c785c5eca42209b267bb70752ffddc774851a8da95929e9ec949447cda2b5cc690b7551405aa422dd34c684a526ec06e42e09fa90dfd3d7032c8dae03137dbf8d17d93d4a9c47aac8193080edb54f9f2b193273ace668a101833ef75ba28822c833bafdf2c21c3ac4c311c519778010b83d6bcb75d7cc5f5dbe10e100c76c275411153860199a140381620e305c3167613aede8d5710e662cb22122ed36f1a27a765fee06584148853ca9241f8ec97f8b03fd56f43cb10a1cec4cddbc9c41de70f1f69815ab39cbb94b4a73684d8ae80133b3379ce9d5d56da2cbcb98d48ed994b8f4801d15c3d82183593045207fe0c00f8112550c38fbfe57d8d6fc5bf1a3285a4aa516c83c0e6d6235ae595858f860a90cfe876d4cd1cd0f02b314b4e6472550ed17a51d58290620b283288afd5cac9cf23ed99300d11855e9fc9811c9cea0348ce86e0a6be907de5bd04781f06a100518e184c2253482b9df0ea6184bbba0bf2234c8a44d0b8f7c41c7f2a238f5bc5a41307cc72348a1019c99a1928427b0808c57044f3896e16958c34fb56f746db8e24483be6111cedbea7e7510e8b340a4eed0d71fa658e6936dfaf323c6ced0a1b48675da87fc4de979af431710e798cf074ab959b8e6ea865ab0a7cf85b085b878db016d2c7115b7d9ad2
9	added	0	10141	\\x28b52ffd649d26ed5f00aa84bc194bf056d2360c8f1f83091b2bbc64f2e40b734b756063123a4e2a67ab16d9ffdfeb5e4bb1dbd0b6df4988d4a2a51c194d141fc84d3c1f2196ebd28d8c9a488a6dc120d90c33866cef7980f82d770175018f01518c64c65ab77746ca4c155dd56e8dbb0893519451458a924faf5cddf9b5689251ac512dadf975b6754546944fc79573637445d13bcea61bdf4b5f846a34a9eeeb65873e4d5455f9eb2ca3692692329a7c526ec5502e9455b12cece6df9b76fb73977fdfeaf0f2d1f1c20304864327c18383ec03a4236bf1010203040d425e74b885d67d7ffbbcef6f2ece75e43eee36d5e1c7c9db2f95a9922469c2d1684d7e833313171e212d3a5c78806021d11c5ea05f9cd99cce2dd3b74b371bac6d6816b958a6ebcd5b0cce9da69fb7f5f4e7d79a6ab4cf680edd8a9b54a926aaa215cea763300dfb186a1d7ebee1dcf9f491fbde99ae45e87668ad77a7e7d79e4397138dabd6af1d52d3bbdfdab9cbc2b0a8511c26a54fbf5ecef6fd4c3b8771fa6f58cb762da950582546d276df21855958658a64c42eebba304b4edf34db7e670df6e9dadb746b87cee9a27d5fe437f43a742aa93871986a7b4a7dfa56bdf30211355c90c20cf01920040e192364e9cd1ea6016df4331c6abbde791a8c6d67c2eb711d0bc6db2db0e4a403ca90aed0e7cf88e0d32dcedeb1688da9c9ee447c763ecf2abddf61770ad5aaed3aead3b17edb6db046d934a351e408c5aa22454d19454952283324060c109cd9bf71e8db6f196b9f7dd68c1d7ed6e2bc2fd6f2d6d6d4b2877505b330c9ba362a7192ab228fe91040c0054b1491030212b8f03c1b147c0e3fed65994dbfcee7ba41ff8b37c7daf6b043caa76f322df9ed568da6f6ada5d4f48dd158cb4ae8267b3b7ff724fa6fb52fb279341c5eb687a15ba115d9c3984c332b5c7f96d796721c7b31c6db9a045b4b33ce6bb4b7b46ed9cb5e53cc7efd989a35fddbe6b7e668afbb9563bbcf14e7fc0fd8dff0c6a7ef8c39af1a28a7e71fd90e3166bb543b7c2fefe9d906678ee65df2bb6692cf757b87dfe7996e976e5d838ae2d6bed3b7eafbbbe433915b2f29595364f974cec3e08d735789514631aa4811b5f98ca62fd634b2185519ad662945924815c52a92322aa264a4d57de9c6e9a424d1bb554c2ae9f6c60293294e26b77511a58094548d4126a65a6c32994c5c7cc89031b7ea791345623035cd5c156d2ea6a59baafd4643422f99fad66dab879125f156ee56a7d8721d1dcea13953afa002128a7330d7746d4187c02f5e52b5c38a459a7edf569e09bf51f76be0cc4df0bb48505aa6bfedbcedd321f0ce9d1151e8fe6b686b6a214d49a0fd7167441cba5dec017431b471f71bf4990d6dee2d645fcbb4833e13e2f87ae793d33d4b47b02525ec5ae109a89922892646781e0e279ee761e1f3e99d9965b7d24d9639fdaca9d5320e26db5ea3e9c5525d18255d97c4028b211c90508420c3f33c073ccf4604df574996ee2a4aafc13bdbdd06e7cecb32badeca39fc7c86cf983ec36774bccc522ddb556bdad12ace68f173f43430b84251142331d5859114b751519228677198ecb395721a0d5b4ca617bfaec9a167b6c87d3b09f1200368aa2635cd2b42961425e8d20d20294270d3180e37b7c00b0504aa4491021212a2c16bca6224bf764b7e87314a9aeb65b46ceb5c394ba9494e96756df799d836bc60b1440c373c1b2c3ccf06f65dbe2f1c065c9c2882d05ca4d88020687f7cdbc3054c46e8b041a10a0de8f33c0a7c56acae384d15aa325d93855d541465454e1b2ced20a3841f78e0709ee77e57c5a2e474c54a4e58080f511ce1030e2c0478687c2e7193b4a489aa24754d266961269c345113ee2d6b427de4bea2de2d6ab2667e127de93ca1ea0e6b24346f3038c0c3c7000234c0f03c2870705c3c5ec07061f10e6fed9fd95457687f70707c97cf23ba55d25bd5555d72b3accaa22e8972954841936eba51126296841726e12461124a4cc22b4a136e7b15ecd79966348882c9be3ff2945df25bc6595d57555d12264989491895c00a2ab8a0a24a483c0188f03c1b96efbdbc1f5ea4557dfd916a2f794d12a3a05d2301213882508282e7d9e8e073bfd9db9fddf26d9affbe88354956056b214200080f6613193ccff53c0f0a5fe793a82a6254d393045e0fb8810f1880f100f03c1b0b6cf62be7165fa157f8c5a3030fce73d0bd56f25b578bb74639ea9d6d3dcafd36b54665ce7e2606c6d323d57f9bf4b5d79c698b5849348b7887724abcb36110b9f1eec7681122c3670d877182103841896efbdb8cd3c4a28c018252a832831025a1438a66244892c2a403920810064459a4c6b9a60f12c0032d8aa29c52c4184344444424100924904044922449d26270e4105811090e7f2dfb9ab898315282d3744b032c305e87de8a4593a9fb2d1aa14ee67de0357ef4632353f17df864e10f14f2c5a582e5a3f082f2b92893829463df6a7227dbb1b767ecea34d9c7433a25a27cc8052da55752b58631e71df107f0067f6837ec7175425f04e29332c55d5b54767a6eca4cbf4ab3a2209161d535bb547a307dd8aab25555aae72256921b47f2a6c2de06bdd8af095045b8b44ecbd00351a698c18b08895576d4f0d5ce7838badcc2345849bd5b93776e289c278c96ff034fdc627d02084cee49de42b4c98363234c0888d3d5c6aaee661b516f5da750d0413f9ce406edc4928e4d2500a6a8243cf2cfe2ebb5cae5a10149bf05e2b5f4ff02ea2f4080c7538ce53e6270c7b50566d29f3e654c7f31e55299fb3e81c679310ee8f2f40a965ca64cdcd22e625078f39c67f5ccf62657042fcef3497fcd1ae04981de3392170d8fa4e6194939d1dce294676b05aa4ff8185f42220c3c659a3e6ab534b19bbd42242289ab2ff4530e7efc2574465f308af73b51b4702b250cd713a4753600985d9011f033c66ac864643b5ac1c04831a3ba6bbf1181f763738886abf21c01d270b1ca0f838e7b53f18dfe4348d68d0a2491c1e4df818bcb2f3815c8a26d248d650095476f4bdac7c34ef50d45585a88e5c603605eeb01bd0745e9387bf6db68b769f3fff7509e09c7ea0de6f71ec1407dc6e3ee78f5df1b9c3d0221a37f60aeb7ed12218f1535ad01eed047590126d077d152860c1a307ac7999cc4e504327585fa835604e6355f3b7720beb58e646da58f56f2837e9b4e3b4e9246e4a88aa510c1418c6e1d800cea47b74e826d4fe475eb915d84b596480db88e86fadbef5f5c19e42cb24a84cb69dc97bd0256a23722398515ab0d8e20c30578dfc87961fea2eadb218108a57ebe692c7a5c483264436d1fff3e3878d84207c7a285e2550ebc42093880c8033e96d68b9ba76e5b8ba009812cd2791c45930af00d23d0ebb0f4b3e4e5e8150175230a8a7e5920293d569371b8d01f31eb87af2b69128d5d49939f78fd6e4244423e152096df4919b68232ef89fb8d004fb9328a7e2748699a86984c2702473ebf7ffbc0e6a83b09705a383cee42a27a57a064a1438687d61e0dccd23a6ac0353bc4709f1fc996a882b50c60118bd5dc9100aa47c89091744636f7b426703292ebf85a1c903e7fead4ef3c673ac4266c9a09cdc324ea2ff70ff9731f30af129dc05d6e6681669d0827e1f875ae680433be5db8ba877eeeab52147836074980e76352b39e2f06df3124880a3c010b50da97096649721bb04f68ed339521b00796051b366ce4161a7d54d7246c8a4bcf29e05004c751ea037976e461189716fd03ca3173396d1f024bd90eda2f2d906d82a410be18973e808b3d3bcedbad2de459e86ed309055f6177419a291d01595540198bce789c679bdd0457efec150a73a7651190cbfa9be6c9e9cf1f0f1b6107fa44094cffc47b290ec74f8d6cdc0cddd419d0bcb14c8687f32a8f42a06f563e9433dafb1a1a6157721266e68873c32a9b260b6e6da3727b24cc9b520574728411606552615483310a707e4409d4f0c1bf795fefdbf7af724c5852dd28b68149738788767985ea23ab826433583b6a670e689f4aec921331dd2a6b6e8da86ae791e201281ab4add596138547ed7992861c858f7c6603099eea0f907c0a2099aa209f977719e0f0b09a82af1c9b98644c29ad74c12bc3d8fb7a288810612f2aa031b227d5f88d493e2e16e34c4c6136a18186889d2c4f81cadbf339282c21ca9e28609162e4ac6f4f6f4ae8485fd22e798440cbfdf471cabb4875e35470204abfdc85e6c8f7800c0b5bb7c2069359136a1f89f7492c478c9de319a30edd52e52edc0db46c43f80fcf77b8c1326d84bb64a083c7c711e0d5ce4d
\.
COPY public.spans (run, digest, at, size, data) FROM stdin;
\.
COPY public.steps (run, n, id, kind, name, status, origin, duration_ms, input_tokens, output_tokens, cost_usd, context_limit, context_tokens) FROM stdin;
1	1	d368a8-1	model	gpt-4o	ok	live	25.014877319335938	20	5	0.0001	128000	20
1	2	d368a8-2	tool	lookup	ok	live	0.6053447723388672	\N	\N	\N	\N	\N
1	3	d368a8-3	tool	scans	ok	live	1.9307136535644531	\N	\N	\N	\N	\N
1	4	d368a8-4	model	gpt-4o	ok	live	9.526491165161133	\N	\N	\N	128000	\N
3	1	fd6d85-1	model	gpt-4o	ok	live	35.84098815917969	20	5	0.0001	128000	20
3	2	fd6d85-2	tool	lookup	ok	live	0.43082237243652344	\N	\N	\N	\N	\N
3	3	fd6d85-3	tool	scans	ok	live	0.5972385406494141	\N	\N	\N	\N	\N
3	4	fd6d85-4	model	gpt-4o	ok	live	2.981901168823242	\N	\N	\N	128000	\N
4	1	s1	agent	support	ok	live	250	\N	\N	\N	\N	\N
4	2	s2	model	gpt-4o	ok	recorded	250	100	10	0.00035	128000	100
4	3	s3	tool	lookup_order	ok	edited	250	\N	\N	\N	\N	\N
4	4	s4	retrieval	search	ok	live	250	\N	\N	\N	\N	\N
4	5	s5	http	GET shop.test	ok	live	250	\N	\N	\N	\N	\N
4	6	s6	state	state	ok	live	250	\N	\N	\N	\N	\N
4	7	s7	model	gpt-4o	ok	live	250	100	10	0.00035	128000	100
4	8	s8	input	input	ok	stubbed	250	\N	\N	\N	\N	\N
4	9	s9	tool	notify	error	live	250	\N	\N	\N	\N	\N
4	10	s10	tool	audit	ok	live	250	\N	\N	\N	\N	\N
4	11	s11	tool	refund	blocked	live	250	\N	\N	\N	\N	\N
4	12	s12	span	work	incomplete	live	\N	\N	\N	\N	\N	\N
6	1	s1	model	gpt-4o	ok	live	250	100	10	0.00035	128000	100
6	2	s2	tool	lookup_order	ok	live	250	\N	\N	\N	\N	\N
8	1	761fe3-1	model	gpt-4o	ok	recorded	20.841121673583984	20	5	0.0001	128000	20
8	2	761fe3-2	tool	lookup	ok	recorded	6.043195724487305	\N	\N	\N	\N	\N
8	3	761fe3-3	tool	scans	ok	recorded	3.632783889770508	\N	\N	\N	\N	\N
8	4	761fe3-4	model	gpt-4o	ok	live	34.45935249328613	\N	\N	\N	128000	\N
9	1	f1f2ad-1	model	gpt-4o	ok	recorded	4.333734512329102	20	5	0.0001	128000	20
9	2	f1f2ad-2	tool	lookup	ok	recorded	0.9684562683105469	\N	\N	\N	\N	\N
9	3	f1f2ad-3	tool	scans	ok	recorded	6.177663803100586	\N	\N	\N	\N	\N
9	4	f1f2ad-4	model	gpt-4o	ok	live	15.301942825317383	\N	\N	\N	128000	\N
\.
COPY public.texts (key, run, words) FROM stdin;
\.
COPY public.tokens (id, digest, project, role, name, created_at, revoked_at) FROM stdin;
22e0f03a	\\xeb826ed953f0e1116593bfe468118d8dd36682a989487f19fed25491135b8de4	shop	admin		1798878898.0242496	\N
c186c10c	\\x224412fffc729a3c4bf81ccfa4ae67ea31db0c6d6b75d6a8a2f0dab364caabfd	other	reader		1798878898.030228	\N
d2a1f855	\\xe79385a7df9a9fa1500b2488231bff395ac37f068aaa0e609f8d5dee3cc11537	shop	reader	reader	1798878898.1752906	\N
6b817b2d	\\xa64919a66c7a520914eb78ddd96cb217fb060abb13c93e90cb231a5a77959ac6	shop	writer	revoked	1798878898.1843343	1798878898.331713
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
CREATE INDEX runs_by_derived ON public.runs USING btree (project, derived, at);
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
