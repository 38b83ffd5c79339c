// Generated from the server's schema by `npm run types`.
export interface paths {
    "/api/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List Runs */
        get: operations["list_runs_api_runs_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Outline
         * @description `limit` gives at most that many lines, for the page to draw while it waits for the rest.
         */
        get: operations["outline_api_runs__run__get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/hits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Hits */
        get: operations["hits_api_runs__run__hits_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/patch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Written
         * @description What a fork left changed in its private view. Only their owner gets the files' contents.
         */
        get: operations["written_api_runs__run__patch_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/turn": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Turn */
        get: operations["turn_api_runs__run__turn_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/family": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Family
         * @description The run's first ancestor, and all that descends from it.
         */
        get: operations["family_api_runs__run__family_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/steps/{step}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Step */
        get: operations["step_api_runs__run__steps__step__get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/steps/{step}/raw": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Raw */
        get: operations["raw_api_runs__run__steps__step__raw_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/steps/{step}/patch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Patch
         * @description What the step did to files. Only their owner gets their contents.
         */
        get: operations["patch_api_runs__run__steps__step__patch_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/steps/{step}/source": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Source */
        get: operations["source_api_runs__run__steps__step__source_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/findings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Findings */
        get: operations["findings_api_runs__run__findings_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/context": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Context */
        get: operations["context_api_runs__run__context_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/origin": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Origin */
        get: operations["origin_api_runs__run__origin_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/diff": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Diff */
        get: operations["diff_api_diff_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/failures": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Failures */
        get: operations["failures_api_failures_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/case": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Keep */
        post: operations["keep_api_runs__run__case_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/capabilities": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Capabilities */
        get: operations["capabilities_api_capabilities_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Preview
         * @description Starts nothing. A check in a file is not loaded, as its name may be half typed.
         */
        post: operations["preview_api_preview_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Unfinished
         * @description With those that need a person. Any that waits for an answer comes first.
         */
        get: operations["unfinished_api_jobs_get"];
        put?: never;
        /** Submit */
        post: operations["submit_api_jobs_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs/{job}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Status */
        get: operations["status_api_jobs__job__get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs/{job}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Cancel */
        post: operations["cancel_api_jobs__job__cancel_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/jobs/{job}/answer": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Answer */
        post: operations["answer_api_jobs__job__answer_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/runs/{run}/experiments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Experiments */
        get: operations["experiments_api_runs__run__experiments_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/debug": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Unfinished Sessions */
        get: operations["unfinished_sessions_api_debug_get"];
        put?: never;
        /** Start */
        post: operations["start_api_debug_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/debug/{session}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** State */
        get: operations["state_api_debug__session__get"];
        put?: never;
        /** Do */
        post: operations["do_api_debug__session__post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/debug/{session}/draft/{command}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Draft */
        get: operations["draft_api_debug__session__draft__command__get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/chats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Begin Chat */
        post: operations["begin_chat_api_chats_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/chats/{chat}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read Chat */
        get: operations["read_chat_api_chats__chat__get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/chats/{chat}/say": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Say */
        post: operations["say_api_chats__chat__say_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/chats/{chat}/stop": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop Chat */
        post: operations["stop_chat_api_chats__chat__stop_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Events
         * @description For about 30 seconds, `{"topic", "mark"}` for each topic in `watch` whenever it changes.
         */
        get: operations["events_api_events_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/model-step": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Model Step
         * @description Never served. A step's input and output may be anything, so no route names these shapes.
         */
        get: operations["_model_step_api_model_step_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /**
         * AnswerDocument
         * @description A person's answer to a question about a blocked call.
         */
        AnswerDocument: {
            /** Question */
            question: number;
            /**
             * Action
             * @enum {string}
             */
            action: "sandbox" | "run" | "stub" | "stop";
            /** Value */
            value: string;
            /** Remember */
            remember: boolean;
        };
        /** ArmDocument */
        ArmDocument: {
            /** Runs */
            runs: string[];
            /** Passed */
            passed: number;
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
            /** Rate */
            rate: number | null;
            /** Bounds */
            bounds: number[];
            /** Interval */
            interval: number[];
            /** Paths */
            paths: components["schemas"]["PathDocument"][];
            /** Name */
            name: string;
            comparison: components["schemas"]["ComparisonDocument"] | null;
        };
        /** AttemptDocument */
        AttemptDocument: {
            /** Status */
            status: number | null;
            error: components["schemas"]["ErrorDocument"] | null;
        };
        /** BlameDocument */
        BlameDocument: {
            /**
             * Kind
             * @constant
             */
            kind: "blame";
            /** Job */
            job: string;
            /** Checks */
            checks: string[];
            /** Step */
            step: number | null;
            /**
             * Conclusion
             * @enum {string}
             */
            conclusion: "found" | "fails_everywhere" | "not_found";
            /** Summary */
            summary: string;
            /** Causes */
            causes: components["schemas"]["CauseDocument"][];
            /** Suspected Causes */
            suspected_causes: components["schemas"]["SuspectDocument"][];
            /** Passing Run */
            passing_run: string | null;
            /** Single Calls */
            single_calls: number;
            /** Confidence */
            confidence: number;
            /** Suspects */
            suspects: number[];
            /** Failed At */
            failed_at: number | null;
            /** Runs Used */
            runs_used: number;
            /** Profile */
            profile: components["schemas"]["ProfileDocument"][];
            /** Leads */
            leads: components["schemas"]["LeadDocument"][];
            /** Trials */
            trials: components["schemas"]["TrialDocument"][];
            /** Cost Usd */
            cost_usd: number | null;
            /** Stopped */
            stopped: ("cancelled" | "max_cost" | "diverged" | "provider" | "unfinished") | null;
            problem: components["schemas"]["ProblemDocument"] | null;
        };
        /** BreakpointDocument */
        BreakpointDocument: {
            /** N */
            n: number;
            /** Spec */
            spec: string;
            /** Hits */
            hits: number;
        };
        /** CapabilitiesDocument */
        CapabilitiesDocument: {
            /** Version */
            version: string;
            /** Execute */
            execute: boolean;
            /** Own Files */
            own_files: boolean;
            /** Chat */
            chat: string | null;
        };
        /**
         * CaseTrial
         * @description How a new case did when it was run once, offline, before it was saved.
         */
        CaseTrial: {
            /**
             * Status
             * @enum {string}
             */
            status: "passed" | "failed" | "undecided" | "diverged" | "blocked" | "error";
            /** Report */
            report: string | null;
        };
        /** CauseDocument */
        CauseDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "prompt" | "tool_definition" | "result" | "message" | "history" | "setting" | "reply";
            /** Step */
            step: number;
            /** Path */
            path: string;
            /** Text */
            text: string;
            before: components["schemas"]["RateDocument"];
            after: components["schemas"]["RateDocument"];
        };
        /** ChangeDocument */
        ChangeDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "added" | "removed" | "changed";
            /** Path */
            path: string;
            /** Before */
            before: unknown;
            /** After */
            after: unknown;
        };
        /** ChatDocument */
        ChatDocument: {
            /** Id */
            id: string;
            /** Program */
            program: string;
            /**
             * Status
             * @enum {string}
             */
            status: "starting" | "answering" | "waiting" | "stopped";
            /** Run */
            run: string | null;
            /** Turns */
            turns: components["schemas"]["ChatTurnDocument"][];
            /** Unsent */
            unsent: string | null;
            /** Problem */
            problem: string | null;
            /** Offers */
            offers: string[];
        };
        /**
         * ChatTurnDocument
         * @description A message and its reply. Turns that follow the same turn are alternatives.
         */
        ChatTurnDocument: {
            /** Id */
            id: string;
            /** Follows */
            follows: string | null;
            /** Run */
            run: string;
            /** Asked */
            asked: string | null;
            /** Reply */
            reply: string;
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "ok" | "error" | "interrupted" | "diverged" | "blocked";
            /** Reason */
            reason: string | null;
            /** Step */
            step: number | null;
            /** Step Count */
            step_count: number;
            /** Tools */
            tools: string[];
            /** Reused */
            reused: string[];
            /** Duration Ms */
            duration_ms: number | null;
            /** Edits */
            edits: string[];
            /** Changed */
            changed: string[];
            /** Can Go On */
            can_go_on: boolean;
        };
        /** CheckDocument */
        CheckDocument: {
            /** Check */
            check: string;
            /**
             * Verdict
             * @enum {string}
             */
            verdict: "passed" | "failed" | "undecided";
            /** Reason */
            reason: string | null;
        };
        /** CheckpointDocument */
        CheckpointDocument: {
            /** Name */
            name: string;
            /** Run */
            run: string;
            /** Step */
            step: number;
        };
        /** ChunkDocument */
        ChunkDocument: {
            /** Text */
            text: string;
            /** Score */
            score: number | null;
            /** Metadata */
            metadata: {
                [key: string]: unknown;
            };
            /** Reached */
            reached: number | null;
            /** Start Reached */
            start_reached: number | null;
        };
        /** ComparisonDocument */
        ComparisonDocument: {
            /** Difference */
            difference: number;
            /** Bounds */
            bounds: number[];
            /** P Value */
            p_value: number;
            /** Significant */
            significant: boolean;
        };
        /** ContextDocument */
        ContextDocument: {
            /** Windows */
            windows: components["schemas"]["ContextWindowDocument"][];
        };
        /** ContextItemDocument */
        ContextItemDocument: {
            /**
             * Role
             * @enum {string}
             */
            role: "system" | "user" | "assistant" | "tool";
            /** Name */
            name: string | null;
            /** Step */
            step: number | null;
            /** Tokens */
            tokens: number;
            /** Excerpt */
            excerpt: string;
        };
        /** ContextLossDocument */
        ContextLossDocument: {
            /**
             * Role
             * @enum {string}
             */
            role: "system" | "user" | "assistant" | "tool";
            /** Name */
            name: string | null;
            /** Step */
            step: number | null;
            /** Tokens */
            tokens: number;
            /** Excerpt */
            excerpt: string;
            /**
             * How
             * @enum {string}
             */
            how: "dropped" | "cut" | "summarised" | "changed";
        };
        /** ContextPartsDocument */
        ContextPartsDocument: {
            /** System */
            system: number;
            /** Tools */
            tools: number;
            /** History */
            history: number;
            /** Tool Results */
            tool_results: number;
        };
        /** ContextWindowDocument */
        ContextWindowDocument: {
            /** Step */
            step: number;
            /** Agent */
            agent: string;
            /** Previous */
            previous: number | null;
            /** Tokens */
            tokens: number;
            /** Tokens Estimated */
            tokens_estimated: boolean;
            /** Limit */
            limit: number | null;
            parts: components["schemas"]["ContextPartsDocument"];
            /** Parts Estimated */
            parts_estimated: boolean;
            /** Hidden */
            hidden: boolean;
            /** Results */
            results: components["schemas"]["ContextItemDocument"][];
            /** Result Count */
            result_count: number;
            /** Added */
            added: components["schemas"]["ContextItemDocument"][];
            /** Lost */
            lost: components["schemas"]["ContextLossDocument"][];
        };
        /** DebugCommandDocument */
        DebugCommandDocument: {
            /**
             * Command
             * @enum {string}
             */
            command: "step" | "next" | "continue" | "mode" | "pause" | "quit" | "modify" | "skip" | "retry" | "prompt" | "model" | "answer" | "break" | "delete" | "watch" | "unwatch" | "pdb" | "back" | "goto" | "checkpoint" | "restore" | "reload";
            /** Value */
            value: string;
            /** Confirmed */
            confirmed: boolean;
            /** At */
            at: number | null;
        };
        /** DebugResponse */
        DebugResponse: {
            /** Message */
            message: string;
            /** Confirm */
            confirm: string | null;
        };
        /** DebugSessionDocument */
        DebugSessionDocument: {
            /** Id */
            id: string;
            /** Status */
            status: string;
        };
        /** DebugStartDocument */
        DebugStartDocument: {
            /** Run */
            run: string;
            /** At */
            at: string | null;
            /** Afresh */
            afresh: boolean;
            /** Step */
            step: boolean;
            /** Breakpoints */
            breakpoints: string[];
        };
        /** DebugState */
        DebugState: {
            /** Version */
            version: number;
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "rewinding" | "stopped" | "ended";
            /** Run */
            run: string;
            /** Runs */
            runs: string[];
            stop: components["schemas"]["StopDocument"] | null;
            /** Step Mode */
            step_mode: boolean;
            /** Breakpoints */
            breakpoints: components["schemas"]["BreakpointDocument"][];
            /** Watches */
            watches: components["schemas"]["WatchDocument"][];
            /** Checkpoints */
            checkpoints: components["schemas"]["CheckpointDocument"][];
            /** Changes */
            changes: string[];
            /** Notes */
            notes: string[];
            /** Output */
            output: string;
            ending: components["schemas"]["EndingDocument"] | null;
        };
        /**
         * DiffAsideDocument
         * @description A value that differs only by ids or times, which no later decision uses.
         */
        DiffAsideDocument: {
            /** Run */
            run: number;
            /** Against */
            against: number;
            /** Path */
            path: string;
            /**
             * Kind
             * @enum {string}
             */
            kind: "id" | "time" | "volatile";
            /** Before */
            before: string;
            /** After */
            after: string;
        };
        /** DiffChangeDocument */
        DiffChangeDocument: {
            /** Run */
            run: number;
            /** Against */
            against: number;
            /**
             * Part
             * @enum {string}
             */
            part: "settings" | "input" | "output";
            /**
             * Kind
             * @enum {string}
             */
            kind: "added" | "removed" | "changed";
            /** Path */
            path: string;
            /** Before */
            before: unknown;
            /** After */
            after: unknown;
            /** Pieces */
            pieces: components["schemas"]["DiffPieceDocument"][] | null;
            /** Sentences */
            sentences: components["schemas"]["DiffSentenceDocument"][] | null;
            /** Repeated */
            repeated: boolean;
        };
        /** DiffCommitDocument */
        DiffCommitDocument: {
            /** Commit */
            commit: string;
            /** Uncommitted */
            uncommitted: string | null;
        };
        /** DiffDocument */
        DiffDocument: {
            /** Runs */
            runs: components["schemas"]["RunDocument"][];
            /** Commits */
            commits: (components["schemas"]["DiffCommitDocument"] | null)[];
            /** Rows */
            rows: components["schemas"]["DiffRowDocument"][];
            /** Ranked */
            ranked: components["schemas"]["DiffLeadDocument"][];
            /** First Difference */
            first_difference: number | null;
            /** First Output Difference */
            first_output_difference: number | null;
            /** Deltas */
            deltas: (components["schemas"]["DiffFiguresDocument"] | null)[];
        };
        /**
         * DiffFiguresDocument
         * @description None means unknown.
         */
        DiffFiguresDocument: {
            /** Input Tokens */
            input_tokens: number | null;
            /** Output Tokens */
            output_tokens: number | null;
            /** Cache Read Tokens */
            cache_read_tokens: number | null;
            /** Cache Write Tokens */
            cache_write_tokens: number | null;
            /** Cost Usd */
            cost_usd: number | null;
            /** Duration Ms */
            duration_ms: number | null;
        };
        /**
         * DiffLeadDocument
         * @description A difference that does not follow from an earlier one.
         */
        DiffLeadDocument: {
            /** Run */
            run: number;
            /** Against */
            against: number;
            /** Row */
            row: number;
            /** Change */
            change: number | null;
            /**
             * Reach
             * @enum {string}
             */
            reach: "used" | "read" | "decision" | "none";
            /** Decision */
            decision: number | null;
        };
        /** DiffPieceDocument */
        DiffPieceDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "same" | "removed" | "added";
            /** Text */
            text: string;
        };
        /** DiffRowDocument */
        DiffRowDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "model" | "tool" | "retrieval" | "process" | "http" | "input" | "agent" | "state" | "span";
            /** Name */
            name: string;
            /** Agent */
            agent: string;
            /** Intent */
            intent: string | null;
            /** Steps */
            steps: (number | null)[];
            /** Same */
            same: boolean;
            /** Summaries */
            summaries: (string | null)[];
            /** Changes */
            changes: components["schemas"]["DiffChangeDocument"][];
            /** Set Aside */
            set_aside: components["schemas"]["DiffAsideDocument"][];
            /** Figures */
            figures: (components["schemas"]["DiffFiguresDocument"] | null)[];
            /** Deltas */
            deltas: (components["schemas"]["DiffFiguresDocument"] | null)[];
        };
        /** DiffSentenceDocument */
        DiffSentenceDocument: {
            /** Before */
            before: string;
            /** After */
            after: string;
            /** Pieces */
            pieces: components["schemas"]["DiffPieceDocument"][];
        };
        /**
         * EditDocument
         * @description What one of blame's trials puts to the test.
         */
        EditDocument: {
            /** Places */
            places: components["schemas"]["PlaceDocument"][];
            /**
             * How
             * @enum {string}
             */
            how: "drop" | "swap" | "add";
            /** Flags */
            flags: string;
            /** Among */
            among: number | null;
            /** Doubt */
            doubt: string | null;
        };
        /** EndingDocument */
        EndingDocument: {
            /**
             * Outcome
             * @enum {string}
             */
            outcome: "done" | "quit" | "diverged" | "blocked" | "misuse";
            /** Exit Code */
            exit_code: number | null;
            /** Report */
            report: string | null;
            /** Stderr */
            stderr: string;
        };
        /** ErrorDocument */
        ErrorDocument: {
            /** Type */
            type: string;
            /** Message */
            message: string;
        };
        /** ExchangeDocument */
        ExchangeDocument: {
            /** Asked */
            asked: string;
            /** Answer */
            answer: string;
        };
        /** ExperimentDocument */
        ExperimentDocument: {
            /** Job */
            job: string;
            /** Started At */
            started_at: number | null;
            spec: components["schemas"]["JobSpecDocument"];
            /** Result */
            result: components["schemas"]["TrialsDocument"] | components["schemas"]["BlameDocument"];
        };
        /** FailureDocument */
        FailureDocument: {
            /** Run */
            run: string;
            /** Name */
            name: string;
            /** Parent */
            parent: string | null;
            /** Step */
            step: number | null;
            /** Evidence */
            evidence: string;
        };
        /** FailureGroupDocument */
        FailureGroupDocument: {
            /** Category */
            category: string;
            /**
             * Source
             * @enum {string}
             */
            source: "rule" | "label" | "status";
            /** Count */
            count: number;
            /** First In */
            first_in: number;
            /** Runs */
            runs: components["schemas"]["FailureDocument"][];
        };
        /** FailuresDocument */
        FailuresDocument: {
            /** Runs */
            runs: number;
            /** Failing */
            failing: number;
            /** Groups */
            groups: components["schemas"]["FailureGroupDocument"][];
        };
        /** FindingDocument */
        FindingDocument: {
            /** Step */
            step: number;
            /**
             * Category
             * @enum {string}
             */
            category: "wrong_tool" | "malformed_arguments" | "unsupported_value" | "ignored_context" | "ignored_error" | "empty_retrieval" | "loop" | "dropped_constraint" | "context_overflow" | "premature_completion" | "harness" | "injected_instruction" | "cache_miss";
            /**
             * Layer
             * @enum {string}
             */
            layer: "prompt" | "tool" | "control_flow" | "harness" | "model";
            /** Evidence */
            evidence: string;
            /** Rule */
            rule: string;
            /** Hypothesis */
            hypothesis: boolean;
            test: components["schemas"]["HypothesisDocument"] | null;
            /** Related */
            related: number[];
            /** Advice */
            advice: string;
            /** Fork */
            fork: string;
            /** Fill In */
            fill_in: string[];
            /** Fork Step */
            fork_step: number;
        };
        /** FindingsDocument */
        FindingsDocument: {
            /** Findings */
            findings: components["schemas"]["FindingDocument"][];
        };
        /** ForkSpecDocument */
        ForkSpecDocument: {
            /** At */
            at?: string | null;
            /** Result */
            result?: string | null;
            /** Error */
            error?: string | null;
            /** Args */
            args?: string | null;
            /** State */
            state?: string[];
            /** Reply */
            reply?: string | null;
            /** Input */
            input?: string | null;
            /** System */
            system?: string | null;
            /** Describe */
            describe?: string[];
            /** Set */
            set?: string[];
            /** Drop */
            drop?: string[];
            /** Replace */
            replace?: string[];
            /** Restore */
            restore?: string[];
            /** Model */
            model?: string | null;
            /** Base Url */
            base_url?: string | null;
            /** Dialect */
            dialect?: string | null;
            /** Key Env */
            key_env?: string | null;
            /** Allow */
            allow?: string[];
            /** Rerun */
            rerun?: string[];
            /** Stub */
            stub?: string[];
            /** Turns */
            turns?: string | null;
            /** Say */
            say?: string[];
            /** Simulate User */
            simulate_user?: string | null;
            /** Goal */
            goal?: string | null;
            /** Recorded Turns */
            recorded_turns?: boolean;
            /** Drop Thinking */
            drop_thinking?: boolean;
            /** Only Step */
            only_step?: boolean;
            /** Program */
            program?: string[];
        };
        /** HTTPValidationError */
        HTTPValidationError: {
            /** Detail */
            detail?: components["schemas"]["ValidationError"][];
        };
        /** HitDocument */
        HitDocument: {
            /** Step */
            step: number | null;
            /** Excerpt */
            excerpt: string;
        };
        /** HitsDocument */
        HitsDocument: {
            /** Steps */
            steps: number[];
            best: components["schemas"]["HitDocument"] | null;
        };
        /**
         * HypothesisDocument
         * @description What forks have shown of a model's opinion.
         */
        HypothesisDocument: {
            /**
             * Status
             * @enum {string}
             */
            status: "untested" | "confirmed" | "refuted";
            /** Reason */
            reason: string;
            /** Fix */
            fix: string;
            /** Runs */
            runs: string[];
        };
        /** JobDocument */
        JobDocument: {
            /** Id */
            id: string;
            /** Version */
            version: number;
            /**
             * Status
             * @enum {string}
             */
            status: "queued" | "running" | "waiting" | "done" | "cancelled" | "error" | "needs_review";
            spec: components["schemas"]["JobSpecDocument"];
            /** Command */
            command: string;
            progress: components["schemas"]["ProgressDocument"];
            /** Trials */
            trials: components["schemas"]["TrialDocument"][];
            /** Notes */
            notes: string[];
            question: components["schemas"]["QuestionDocument"] | null;
            /** Result */
            result: components["schemas"]["TrialsDocument"] | components["schemas"]["BlameDocument"] | null;
            error: components["schemas"]["JobErrorDocument"] | null;
        };
        /** JobErrorDocument */
        JobErrorDocument: {
            /** Message */
            message: string;
            /** Hint */
            hint: string | null;
        };
        /** JobSpecDocument */
        JobSpecDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "fork" | "blame";
            /** Run */
            run: string;
            fork?: components["schemas"]["ForkSpecDocument"];
            /** Trials */
            trials?: number;
            /** Checks */
            checks?: string[];
            /** Judge */
            judge?: string | null;
            /** Baseline */
            baseline?: boolean;
            /** Sweep */
            sweep?: string[];
            /** Perturb */
            perturb?: string[];
            /** Max Cost */
            max_cost?: number | null;
            /** Budget */
            budget?: number;
            /** Against */
            against?: string | null;
            /** Parallel */
            parallel?: number;
            /** Ask */
            ask?: boolean;
        };
        /** KeepDocument */
        KeepDocument: {
            /** Name */
            name: string;
            /** Checks */
            checks: string[];
            /** Judge */
            judge: string | null;
            /** Rerun */
            rerun?: string[];
            /** Accept */
            accept?: boolean;
        };
        /** KeptDocument */
        KeptDocument: {
            /** Name */
            name: string;
            /** Path */
            path: string;
            /** Saved */
            saved: boolean;
            /** Bytes */
            bytes: number;
            /**
             * Verdict
             * @enum {string}
             */
            verdict: "passed" | "failed" | "undecided";
            /** Checks */
            checks: components["schemas"]["CheckDocument"][];
            trial: components["schemas"]["CaseTrial"];
            /** Untested */
            untested: string[];
            /** Redacted */
            redacted: {
                [key: string]: number;
            };
            /** Notes */
            notes: string[];
        };
        /** LeadDocument */
        LeadDocument: {
            /** Step */
            step: number;
            /** What */
            what: string;
            /** Command */
            command: string;
        };
        /** LineDocument */
        LineDocument: {
            /** N */
            n: number;
            /** Parent */
            parent: number | null;
            /** Depth */
            depth: number;
            /**
             * Kind
             * @enum {string}
             */
            kind: "model" | "tool" | "retrieval" | "process" | "http" | "input" | "agent" | "state" | "span";
            /** Name */
            name: string;
            /**
             * Status
             * @enum {string}
             */
            status: "ok" | "error" | "incomplete" | "blocked";
            /**
             * Origin
             * @enum {string}
             */
            origin: "live" | "recorded" | "edited" | "stubbed" | "imported";
            /** Start Ms */
            start_ms: number | null;
            /** Duration Ms */
            duration_ms: number | null;
            /** Tokens */
            tokens: number | null;
            /** Cache Read Tokens */
            cache_read_tokens: number | null;
            /** Cache Write Tokens */
            cache_write_tokens: number | null;
            /** Asked */
            asked: string;
            /** Answer */
            answer: string;
            /** Marks */
            marks: string[];
            /** Exit */
            exit: string | null;
            /** Files */
            files: number;
            /** Is Small */
            is_small: boolean;
        };
        /** MessageDocument */
        MessageDocument: {
            /** Name */
            name?: string;
            /** Tool Calls */
            tool_calls?: components["schemas"]["ToolCallDocument"][];
            /** Tool Call Id */
            tool_call_id?: string | null;
            /** Is Error */
            is_error?: boolean;
            /** Reasoning */
            reasoning?: string;
            /** Images */
            images?: string[];
            /** Other */
            other?: unknown[];
            /**
             * Role
             * @enum {string}
             */
            role: "system" | "user" | "assistant" | "tool";
            /** Content */
            content: string;
        };
        /** OriginDocument */
        OriginDocument: {
            source: components["schemas"]["OriginSourceDocument"] | null;
            /** Carried By */
            carried_by: number[];
            /** Sightings */
            sightings: components["schemas"]["SightingDocument"][];
        };
        /** OriginSourceDocument */
        OriginSourceDocument: {
            /** Step */
            step: number;
            /**
             * Kind
             * @enum {string}
             */
            kind: "user" | "system" | "tool" | "retrieval" | "model";
        };
        /** OutlineDocument */
        OutlineDocument: {
            run: components["schemas"]["RunDocument"];
            /** Lines */
            lines: components["schemas"]["LineDocument"][];
            /** Stdout */
            stdout: string;
            /** Result */
            result: unknown;
            /** Command */
            command: string[] | null;
            /** Environment */
            environment: {
                [key: string]: unknown;
            };
            /** Uncontrolled Tools */
            uncontrolled_tools: string[];
            /** Sandbox */
            sandbox: string | null;
            /** Files */
            files: {
                [key: string]: string;
            }[];
        };
        /** ParentDocument */
        ParentDocument: {
            /** Run */
            run: string;
            /** Step */
            step: number | null;
        };
        /** PathDocument */
        PathDocument: {
            /** Path */
            path: string[];
            /** Runs */
            runs: string[];
            /** Passed */
            passed: number;
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
        };
        /** PlaceDocument */
        PlaceDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "prompt" | "tool_definition" | "result" | "message" | "history" | "setting" | "reply";
            /** Step */
            step: number;
            /** Path */
            path: string;
            /** Text */
            text: string;
        };
        /** PreviewDocument */
        PreviewDocument: {
            /** Step */
            step: number | null;
            /** Reused */
            reused: number[];
            /** Edited */
            edited: number[];
            /** Live */
            live: number[];
            /** Reused If Same */
            reused_if_same: number[];
            /** Runs */
            runs: number;
            /** Single Calls */
            single_calls?: number;
            /** Cost Per Run Usd */
            cost_per_run_usd: number | null;
            /** Cost Usd */
            cost_usd: number | null;
            /** Writes */
            writes: components["schemas"]["WriteDocument"][];
            /** Cautions */
            cautions: string[];
            /** Command */
            command: string;
        };
        /**
         * ProblemDocument
         * @description What kept a whole job from giving a result. Show it as an error, in place of any rate.
         */
        ProblemDocument: {
            /** Message */
            message: string;
            /** Hint */
            hint: string | null;
        };
        /** ProfileDocument */
        ProfileDocument: {
            /** Step */
            step: number;
            /** Trials */
            trials: number;
            /** Failure Rate */
            failure_rate: number | null;
            /** Bounds */
            bounds: number[];
            /** Interval */
            interval: number[];
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
            /** Runs */
            runs: string[];
        };
        /** ProgressDocument */
        ProgressDocument: {
            /** Done */
            done: number;
            /** Total */
            total: number;
            /** Cost Usd */
            cost_usd: number | null;
            /** Estimate Usd */
            estimate_usd: number | null;
            /** Doing */
            doing?: string;
        };
        /** PromptDocument */
        PromptDocument: {
            /** Model */
            model: string | null;
            /** Messages */
            messages: components["schemas"]["MessageDocument"][];
            /** Tools */
            tools: components["schemas"]["ToolDocument"][];
            /** Params */
            params: {
                [key: string]: unknown;
            };
        };
        /**
         * QuestionDocument
         * @description A call that may write, and that nothing has allowed.
         */
        QuestionDocument: {
            /** Id */
            id: number;
            /** Call */
            call: string;
            /** Target */
            target: string;
            /** Arguments */
            arguments: unknown;
            /** Source */
            source: string | null;
            /** Offers Sandbox */
            offers_sandbox?: boolean;
            /** Run */
            run?: string | null;
            /** Repeats */
            repeats?: boolean;
        };
        /** RateDocument */
        RateDocument: {
            /** Passed */
            passed: number;
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
            /** Rate */
            rate: number | null;
            /** Interval */
            interval: number[];
        };
        /** RawDocument */
        RawDocument: {
            request: components["schemas"]["RequestDocument"];
            asked: components["schemas"]["RequestDocument"] | null;
            response: components["schemas"]["ResponseDocument"] | null;
        };
        /** ReplyDocument */
        ReplyDocument: {
            /** Text */
            text: string;
            /** Tool Calls */
            tool_calls: components["schemas"]["ToolCallDocument"][];
        };
        /** RequestDocument */
        RequestDocument: {
            /** Method */
            method: string;
            /** Url */
            url: string;
            /** Body */
            body: string;
        };
        /** ResponseDocument */
        ResponseDocument: {
            /** Status */
            status: number;
            /** Headers */
            headers: string[][];
            /** Body */
            body: string;
        };
        /** RunDocument */
        RunDocument: {
            /** Id */
            id: string;
            /** Name */
            name: string;
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "ok" | "error" | "interrupted" | "diverged" | "blocked";
            /** Started At */
            started_at: string | null;
            /** Duration Ms */
            duration_ms: number | null;
            /** Exit Code */
            exit_code: number | null;
            parent: components["schemas"]["ParentDocument"] | null;
            /** Session */
            session: string | null;
            /** User */
            user: string | null;
            /** Tags */
            tags: {
                [key: string]: string;
            };
            /** Labels */
            labels: {
                [key: string]: unknown;
            };
            /** Input Tokens */
            input_tokens: number | null;
            /** Output Tokens */
            output_tokens: number | null;
            /** Cache Read Tokens */
            cache_read_tokens: number | null;
            /** Cache Write Tokens */
            cache_write_tokens: number | null;
            /** Cost Usd */
            cost_usd: number | null;
            /** Step Count */
            step_count: number;
            /** Prompt Version */
            prompt_version: string | null;
            /** Reason */
            reason: string | null;
            /** Problems */
            problems: string[];
            /** Edits */
            edits: string[];
            /** Imported */
            imported: string | null;
        };
        /** RunListDocument */
        RunListDocument: {
            /** Runs */
            runs: components["schemas"]["RunDocument"][];
            /** Matching */
            matching: number;
            /** Total */
            total: number;
        };
        /** SayDocument */
        SayDocument: {
            /** Text */
            text: string;
            /** After */
            after: string;
        };
        /** SightingDocument */
        SightingDocument: {
            /** Step */
            step: number;
            /**
             * Place
             * @enum {string}
             */
            place: "prompt" | "tools" | "reply" | "arguments" | "result";
            /**
             * Kind
             * @enum {string}
             */
            kind: "user" | "system" | "tool" | "retrieval" | "model";
            /** Excerpt */
            excerpt: string;
        };
        /** SingleCallsDocument */
        SingleCallsDocument: {
            /** Count */
            count: number;
            /** Cost Usd */
            cost_usd: number | null;
        };
        /** SourceDocument */
        SourceDocument: {
            /** Path */
            path: string;
            /** Line */
            line: number;
            /** First Line */
            first_line: number;
            /** Lines */
            lines: string[];
            /** Changed */
            changed: boolean;
        };
        /** StepDocument */
        StepDocument: {
            /** Input Tokens */
            input_tokens?: number | null;
            /** Output Tokens */
            output_tokens?: number | null;
            /** Cache Read Tokens */
            cache_read_tokens?: number | null;
            /** Cache Write Tokens */
            cache_write_tokens?: number | null;
            /** Cost Usd */
            cost_usd?: number | null;
            /** Context Tokens */
            context_tokens?: number | null;
            /** Context Limit */
            context_limit?: number | null;
            /** N */
            n: number;
            /** Id */
            id: string;
            /** Parent */
            parent: string | null;
            /**
             * Kind
             * @enum {string}
             */
            kind: "model" | "tool" | "retrieval" | "process" | "http" | "input" | "agent" | "state" | "span";
            /** Name */
            name: string;
            /**
             * Status
             * @enum {string}
             */
            status: "ok" | "error" | "incomplete" | "blocked";
            /**
             * Origin
             * @enum {string}
             */
            origin: "live" | "recorded" | "edited" | "stubbed" | "imported";
            /** Controlled */
            controlled: boolean;
            /** Stale */
            stale: boolean;
            /** Said By */
            said_by: ("script" | "model") | null;
            /** Reply Changed */
            reply_changed: boolean;
            /** Started At */
            started_at: string | null;
            /** Duration Ms */
            duration_ms: number | null;
            /** Retries */
            retries: number;
            /** Partial */
            partial: boolean;
            /** Lossy */
            lossy: boolean;
            error: components["schemas"]["ErrorDocument"] | null;
            /** Source */
            source: string | null;
            /** Intent */
            intent: string | null;
            /** Labels */
            labels: {
                [key: string]: unknown;
            };
            /** Files */
            files: {
                [key: string]: string;
            }[];
            /** Asked */
            asked?: unknown;
            /** Adapted */
            adapted?: string[];
            /** Attempts */
            attempts?: components["schemas"]["AttemptDocument"][];
            raw?: components["schemas"]["RawDocument"];
            /** Lacks */
            lacks?: string[];
            /** Made In */
            made_in?: string;
            /** Reasoning */
            reasoning?: string;
            /** Finish */
            finish?: string | null;
            /** Model Version */
            model_version?: string | null;
            /** Reasoning Tokens */
            reasoning_tokens?: number | null;
            /** New Messages */
            new_messages?: number[];
            context?: components["schemas"]["ContextWindowDocument"];
            /** Call Id */
            call_id?: string | null;
            /** Function */
            function?: string | null;
            /** Effect */
            effect?: string;
            /** Query */
            query?: string | null;
            /** Chunks */
            chunks?: components["schemas"]["ChunkDocument"][];
            /** Changes */
            changes?: components["schemas"]["ChangeDocument"][];
            /** Input */
            input: unknown;
            /** Output */
            output: unknown;
        };
        /** StopDocument */
        StopDocument: {
            /** Id */
            id: number;
            /**
             * When
             * @enum {string}
             */
            when: "before" | "after";
            /** Reason */
            reason: string;
            /** Caution */
            caution: string | null;
            /** Step */
            step: number;
            /** Kind */
            kind: string;
            /** Name */
            name: string;
            /** Agent */
            agent: string;
            /** Source */
            source: string | null;
            /** Effect */
            effect: string | null;
            /** Origin */
            origin: string;
            /** Stale */
            stale: boolean;
            /** Arguments */
            arguments: unknown;
            /** Result */
            result: unknown;
            /** Error */
            error: string | null;
            /** Duration Ms */
            duration_ms: number | null;
            /** User Prompt */
            user_prompt: string;
            /** Iteration */
            iteration: number;
            /** Input Tokens */
            input_tokens: number | null;
            /** Output Tokens */
            output_tokens: number | null;
            /** Cost Usd */
            cost_usd: number | null;
        };
        /** SuspectDocument */
        SuspectDocument: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "prompt" | "tool_definition" | "result" | "message" | "history" | "setting" | "reply";
            /** Step */
            step: number;
            /** Path */
            path: string;
            /** Text */
            text: string;
            before: components["schemas"]["RateDocument"];
            after: components["schemas"]["RateDocument"];
            /** Reason */
            reason: string;
        };
        /** TallyDocument */
        TallyDocument: {
            /** Runs */
            runs: string[];
            /** Passed */
            passed: number;
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
            /** Rate */
            rate: number | null;
            /** Bounds */
            bounds: number[];
            /** Interval */
            interval: number[];
            /** Paths */
            paths: components["schemas"]["PathDocument"][];
        };
        /** ToolCallDocument */
        ToolCallDocument: {
            /** Id */
            id: string | null;
            /** Name */
            name: string;
            /** Arguments */
            arguments: unknown;
        };
        /** ToolDocument */
        ToolDocument: {
            /** Name */
            name: string;
            /** Description */
            description: string;
            /** Parameters */
            parameters: unknown;
        };
        /** TrialDocument */
        TrialDocument: {
            /** Run */
            run: string;
            /** Index */
            index: number;
            /** Arm */
            arm: string;
            /** Step */
            step: number | null;
            /**
             * Outcome
             * @enum {string}
             */
            outcome: "done" | "diverged" | "blocked" | "misuse" | "cancelled";
            /**
             * Verdict
             * @enum {string}
             */
            verdict: "passed" | "failed" | "undecided";
            /** Reason */
            reason: string | null;
            /** Report */
            report: string | null;
            /** Checks */
            checks: components["schemas"]["CheckDocument"][];
            /** Path */
            path: string[];
            /** Cost Usd */
            cost_usd: number | null;
            /** Sampled */
            sampled?: boolean;
            edit?: components["schemas"]["EditDocument"];
            single_calls?: components["schemas"]["SingleCallsDocument"];
            /** Stubs */
            stubs?: string[];
            /** Provider Error */
            provider_error?: string | null;
            /** Settled At */
            settled_at?: number | null;
            /** Rests On Turn */
            rests_on_turn?: number | null;
            /** Simulated User */
            simulated_user?: string | null;
        };
        /**
         * TrialsDocument
         * @description The tally is of every trial but the baseline's.
         */
        TrialsDocument: {
            /** Runs */
            runs: string[];
            /** Passed */
            passed: number;
            /** Failed */
            failed: number;
            /** Undecided */
            undecided: number;
            /** Rate */
            rate: number | null;
            /** Bounds */
            bounds: number[];
            /** Interval */
            interval: number[];
            /** Paths */
            paths: components["schemas"]["PathDocument"][];
            /**
             * Kind
             * @constant
             */
            kind: "fork";
            /** Job */
            job: string;
            /** Checks */
            checks: string[];
            /** Arms */
            arms: components["schemas"]["ArmDocument"][];
            baseline: components["schemas"]["TallyDocument"] | null;
            comparison: components["schemas"]["ComparisonDocument"] | null;
            /** Trials */
            trials: components["schemas"]["TrialDocument"][];
            /** Planned */
            planned: number;
            /** Cost Usd */
            cost_usd: number | null;
            /** Stopped */
            stopped: ("cancelled" | "max_cost" | "diverged" | "provider" | "unfinished") | null;
            problem: components["schemas"]["ProblemDocument"] | null;
        };
        /**
         * TurnDocument
         * @description A run as one turn of a conversation.
         */
        TurnDocument: {
            /** Asked */
            asked: string;
            /** Answer */
            answer: string;
            /** Exchanges */
            exchanges: components["schemas"]["ExchangeDocument"][];
            /** Failures */
            failures: string[];
            /** Checks */
            checks: string[];
        };
        /** ValidationError */
        ValidationError: {
            /** Location */
            loc: (string | number)[];
            /** Message */
            msg: string;
            /** Error Type */
            type: string;
            /** Input */
            input?: unknown;
            /** Context */
            ctx?: Record<string, never>;
        };
        /** WatchDocument */
        WatchDocument: {
            /** N */
            n: number;
            /** Expression */
            expression: string;
            /** Value */
            value: string;
        };
        /** WriteDocument */
        WriteDocument: {
            /** Target */
            target: string;
            /** Recorded Calls */
            recorded_calls: number;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    list_runs_api_runs_get: {
        parameters: {
            query?: {
                limit?: number;
                session?: string | null;
                user?: string | null;
                tool?: string | null;
                model?: string | null;
                status?: ("running" | "ok" | "error" | "interrupted" | "diverged" | "blocked") | null;
                label?: string[] | null;
                tag?: string[] | null;
                since?: string | null;
                until?: string | null;
                text?: string | null;
                parent?: string | null;
                failing?: string[] | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunListDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    outline_api_runs__run__get: {
        parameters: {
            query?: {
                limit?: number | null;
            };
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OutlineDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    hits_api_runs__run__hits_get: {
        parameters: {
            query: {
                text: string;
            };
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HitsDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    written_api_runs__run__patch_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string | null;
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    turn_api_runs__run__turn_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TurnDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    family_api_runs__run__family_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunDocument"][];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    step_api_runs__run__steps__step__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                step: string;
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StepDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    raw_api_runs__run__steps__step__raw_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                step: string;
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RawDocument"] | null;
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    patch_api_runs__run__steps__step__patch_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                step: string;
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string | null;
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    source_api_runs__run__steps__step__source_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                step: string;
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SourceDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    findings_api_runs__run__findings_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FindingsDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    context_api_runs__run__context_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ContextDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    origin_api_runs__run__origin_get: {
        parameters: {
            query: {
                text: string;
            };
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OriginDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    diff_api_diff_get: {
        parameters: {
            query: {
                run: string[];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DiffDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    failures_api_failures_get: {
        parameters: {
            query?: {
                limit?: number;
                session?: string | null;
                user?: string | null;
                tool?: string | null;
                model?: string | null;
                status?: ("running" | "ok" | "error" | "interrupted" | "diverged" | "blocked") | null;
                label?: string[] | null;
                tag?: string[] | null;
                since?: string | null;
                until?: string | null;
                text?: string | null;
                parent?: string | null;
                failing?: string[] | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FailuresDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    keep_api_runs__run__case_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeepDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeptDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    capabilities_api_capabilities_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CapabilitiesDocument"];
                };
            };
        };
    };
    preview_api_preview_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["JobSpecDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PreviewDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    unfinished_api_jobs_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobDocument"][];
                };
            };
        };
    };
    submit_api_jobs_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["JobSpecDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    status_api_jobs__job__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                job: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    cancel_api_jobs__job__cancel_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                job: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    answer_api_jobs__job__answer_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                job: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AnswerDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["JobDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    experiments_api_runs__run__experiments_get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ExperimentDocument"][];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    unfinished_sessions_api_debug_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebugSessionDocument"][];
                };
            };
        };
    };
    start_api_debug_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DebugStartDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebugSessionDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    state_api_debug__session__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                session: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebugState"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    do_api_debug__session__post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                session: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DebugCommandDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DebugResponse"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    draft_api_debug__session__draft__command__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                command: "step" | "next" | "continue" | "mode" | "pause" | "quit" | "modify" | "skip" | "retry" | "prompt" | "model" | "answer" | "break" | "delete" | "watch" | "unwatch" | "pdb" | "back" | "goto" | "checkpoint" | "restore" | "reload";
                session: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": string;
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    begin_chat_api_chats_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChatDocument"];
                };
            };
        };
    };
    read_chat_api_chats__chat__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                chat: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChatDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    say_api_chats__chat__say_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                chat: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SayDocument"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChatDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    stop_chat_api_chats__chat__stop_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                chat: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ChatDocument"];
                };
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    events_api_events_get: {
        parameters: {
            query: {
                watch: string[];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Validation Error */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HTTPValidationError"];
                };
            };
        };
    };
    _model_step_api_model_step_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PromptDocument"] | components["schemas"]["ReplyDocument"] | null;
                };
            };
        };
    };
}
