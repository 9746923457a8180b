// A call in a reply. This is the one place where its card is chosen.

import type { Card, Message, ToolCall } from "@koinon/sdk";
import type { PartProps } from "../parts/index.tsx";
import { explain, useSession } from "../state/session.ts";
import { CallLine } from "./CallLine.tsx";
import { type Answer, CardView } from "./CardView.tsx";
import { Styled } from "./styled.tsx";
import css from "./tools.css";

export interface CallProps {
  call: ToolCall;
  message: Message;
}

export function ToolCallPart({ part: call, message }: PartProps<"tool_call">) {
  return (
    <Styled css={css} class="tool">
      <CallLine call={call} />
      {call.status === "needs_you" && call.card && (
        <WaitingCard key={call.card.kind} call={call} card={call.card} message={message} />
      )}
    </Styled>
  );
}

function WaitingCard({ call, card, message }: CallProps & { card: Card }) {
  const { client, space, drafts } = useSession();
  const draft = `${message.id}:${call.tool_call_id}`;
  const answer = async ({ key, ...given }: Answer) => {
    try {
      if (key) await client.chat.saveKey(space, card.tool_id, key);
      await client.chat.answer(space, message.run_id ?? "", { tool_call_id: call.tool_call_id, ...given });
    } catch (error) {
      throw new Error(explain(error));
    }
    drafts.set(draft, "");
  };
  return (
    <CardView
      card={card}
      functionName={call.name}
      args={call.args}
      typed={JSON.parse(drafts.get(draft) || "{}")}
      onType={(typed) => drafts.set(draft, JSON.stringify(typed))}
      onAnswer={answer}
    />
  );
}
