// Short names for the API's types.

export type Page<T> = { results: T[]; next: string | null };
export type Answerer = { agent: string; model: string; provider: string; is_starter: boolean; is_proved: boolean };
export type Readiness = { can_run: boolean; status: string; detail: string; answerer: Answerer | null };
export type Experience = Readiness & {
  id: string;
  slug: string;
  name: string;
  description: string;
  starters: string[];
};
export type ChatOptions = {
  permissions: string[];
  limits: { message_characters: number };
  standard: Readiness;
  experiences: Experience[];
};
export type Me = {
  id: string;
  email: string;
  name: string;
  language: string;
  time_zone: string;
  tenants: { id: string; slug: string; name: string; role: string }[];
};
export type Thread = {
  id: string;
  title: string;
  experience_id: string | null;
  agent_id: string | null;
  revision: number;
  created_at: string;
  updated_at: string;
};
export type RunState = "queued" | "running" | "waiting" | "completed" | "failed" | "cancelled";
type Failure = { code: string; detail: string } | null;
export type Run = {
  id: string;
  thread_id: string;
  message_id: string;
  question_id: string;
  state: RunState;
  attempt: number;
  error: Failure;
};
export type Part =
  { type: "text"; text: string } | { type: "reasoning"; text: string } | { type: "status"; code: string; text: string };
export type Message = {
  id: string;
  parent_id: string | null;
  role: "user" | "assistant";
  run_id: string | null;
  parts: Part[];
  created_at: string;
  state: RunState | null;
  error: Failure;
  answerer: Answerer | null;
};
export type Snapshot = Page<Message> & { cursor: number };
export type Question = { client_request_id: string; text?: string; parent_id?: string | null };
export type NewThread = { experience_id?: string; agent_id?: string; question?: Question };
export type StartedThread = Thread & { run?: Run | null };
export type ThreadEvent = { thread_id: string; seq: number } & (
  | { type: "message_added"; message: Message }
  | { type: "run_state"; run_id: string; state: RunState; error: Failure }
  | { type: "text_delta"; message_id: string; part: number; text: string }
  | { type: "part_set"; message_id: string; part: number; value: Part }
  | { type: "message_reset"; message_id: string; keep: number }
);
export type ControlEvent =
  | { type: "subscribed"; thread_id: string; cursor: number }
  | { type: "resync"; thread_id: string }
  | { type: "error"; thread_id?: string | null; code: string; detail: string }
  | { type: "pong" };
