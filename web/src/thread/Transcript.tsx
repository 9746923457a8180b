// The messages on the chosen branch.

import { ArrowDown, CloudOff } from "lucide";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { LoadMore } from "../controls/LoadMore.tsx";
import type { Conversation } from "../state/conversation.ts";
import type { Letter } from "../state/outbox.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { QuestionView } from "./QuestionView.tsx";
import { ReplyView, Working } from "./ReplyView.tsx";
import { useFollowing } from "./scrolling.ts";

export function Transcript({ conversation }: { conversation: Conversation | null }) {
  const session = useSession();
  const { scroller, isAway, toEnd, stay } = useFollowing();
  const pending = session.pending.value;
  const route = session.router.route.value;
  const isLoaded = conversation?.isLoaded.value ?? true;
  const whole = conversation?.branch.value ?? [];
  // An edit or a regeneration takes the place of what followed its parent.
  const parent = pending?.question.parent_id;
  const branch = parent === undefined ? whole : whole.slice(0, whole.indexOf(parent ?? "") + 1);
  const find = (id?: string) => scroller.current?.querySelector(`[data-message="${CSS.escape(id ?? "")}"]`);

  // After a question, the reply gets a screen's room, so the question rises once and then nothing moves.
  const hasAsked = useRef(false);
  hasAsked.current ||= Boolean(pending);
  useLayoutEffect(() => pending && toEnd(), [pending?.question.client_request_id]);

  useEffect(() => {
    if (!route.message || !isLoaded || !conversation) return;
    stay();
    void session.attempt(conversation.reveal(route.message)).then(() =>
      requestAnimationFrame(() => {
        stay();
        find(route.message)?.scrollIntoView({ block: "center" });
        find(route.message)?.animate({ background: ["var(--koinon-accent-soft)", "transparent"] }, 2500);
      }),
    );
  }, [route, isLoaded]);

  // Older messages arrive above. Not every browser keeps the reader's place by itself, and none does at the very top.
  const first = useRef<string | undefined>(undefined);
  const anchor = first.current !== branch[0] ? find(first.current) : undefined;
  const anchorTop = anchor?.getBoundingClientRect().top;
  useLayoutEffect(() => {
    if (anchor?.isConnected) scroller.current?.scrollBy(0, anchor.getBoundingClientRect().top - (anchorTop ?? 0));
    first.current = branch[0];
  });

  const messages = useMemo(
    () => conversation && branch.map((id) => <MessageView key={id} conversation={conversation} id={id} />),
    [whole, branch.length],
  );

  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <section ref={scroller} class="scroller" aria-label={_("Conversation")} aria-busy={!isLoaded} tabIndex={0}>
        <div class={hasAsked.current ? "column messages has-asked" : "column messages"}>
          {!isLoaded && <Working label={_("Loading…")} />}
          {conversation?.hasOlder.value && (
            <LoadMore key={conversation.loaded} label={_("Earlier messages")} load={() => conversation.loadOlder()} />
          )}
          {messages}
          {pending && <Unsent letter={pending} />}
        </div>
      </section>
      {isAway.value && <IconButton icon={ArrowDown} label={_("Go to the end")} class="to-end" onClick={toEnd} />}
    </div>
  );
}

function MessageView({ conversation, id }: { conversation: Conversation; id: string }) {
  const message = conversation.message(id);
  if (!message) return null;
  const View = message.role === "user" ? QuestionView : ReplyView;
  return <View conversation={conversation} message={message} />;
}

function Unsent({ letter }: { letter: Letter }) {
  return (
    <>
      {letter.question.text && (
        <div class="message question">
          <p class="bubble" dir="auto">
            {letter.question.text}
          </p>
          <div class="actions" />
        </div>
      )}
      <div class="message reply">
        {letter.isDelayed ? (
          <p class="status-line" role="status">
            <Icon of={CloudOff} />
            {_("Not sent yet. It will go as soon as the server can be reached.")}
          </p>
        ) : (
          <Working label={_("Sending…")} />
        )}
      </div>
    </>
  );
}
