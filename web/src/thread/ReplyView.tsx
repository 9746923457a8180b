// A reply: its parts, how it ended, and what can be done with it.

import { isActive, textOf } from "@koinon/sdk";
import { CircleAlert, CircleStop, ClipboardType, RefreshCw } from "lucide";
import { CopyButton } from "../controls/CopyButton.tsx";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { formatted } from "../markdown/formatted.ts";
import { PartView } from "../parts/index.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { BranchSwitcher, type MessageProps } from "./BranchSwitcher.tsx";

export function ReplyView({ conversation, message }: MessageProps) {
  const isLive = isActive(message);
  const last = message.parts.at(-1);
  const isSilent = !last || last.type === "status" || (last.type === "text" && !last.text);
  return (
    <article class="message reply" data-message={message.id} data-state={message.state} aria-label={_("Assistant")}>
      {message.parts.map((part, index) => (
        <PartView key={index} part={part} message={message} isLive={isLive && part === last} />
      ))}
      {isLive ? (
        isSilent && <Working label={_("Answering…")} />
      ) : (
        <Ending conversation={conversation} message={message} />
      )}
      <div class="actions">
        <BranchSwitcher conversation={conversation} message={message} />
        {!isLive && <Actions conversation={conversation} message={message} />}
      </div>
    </article>
  );
}

export function Working({ label }: { label: string }) {
  return <span class="working" role="img" aria-label={label} />;
}

function Ending({ conversation, message }: MessageProps) {
  const session = useSession();
  const isBusy = session.isBusy.value;
  if (message.state === "failed") {
    return (
      <p class="notice danger">
        <Icon of={CircleAlert} />
        <span class="grow">
          <strong>{_("This reply failed.")}</strong>{" "}
          {session.preferences.showsSystemMessages.value && message.error?.detail}
        </span>
        <button
          type="button"
          class="button"
          disabled={isBusy}
          onClick={() => session.ask({ parent_id: message.parent_id })}
        >
          {_("Try again")}
        </button>
      </p>
    );
  }
  const isStopped = message.state === "cancelled";
  const isCutShort = message.parts.some((part) => part.type === "status" && part.code === "CUT_SHORT");
  const canContinue = (isCutShort || (isStopped && textOf(message))) && conversation.branch.value.at(-1) === message.id;
  const goOn = () => session.ask({ text: _("Continue from exactly where you stopped."), parent_id: message.id });
  return (
    <>
      {isStopped && (
        <p class="status-line">
          <Icon of={CircleStop} />
          {_("Stopped")}
        </p>
      )}
      {canContinue && (
        <button type="button" class="button continue" disabled={isBusy} onClick={goOn}>
          {_("Continue")}
        </button>
      )}
    </>
  );
}

function Actions({ message }: MessageProps) {
  const session = useSession();
  const text = textOf(message);
  const { answerer } = message;
  return (
    <>
      {text && <CopyButton label={_("Copy as Markdown")} content={() => ({ text })} />}
      {text && <CopyButton label={_("Copy as formatted text")} icon={ClipboardType} content={() => formatted(text)} />}
      <IconButton
        icon={RefreshCw}
        label={_("Regenerate")}
        disabled={session.isBusy.value}
        onClick={() => session.ask({ parent_id: message.parent_id })}
      />
      {answerer && <small class="answerer">{`${answerer.model} · ${answerer.provider}`}</small>}
    </>
  );
}
