// What the person should know before sending: above the composer what is wrong, below it who answers.

import { useComputed } from "@preact/signals";
import { CircleAlert, WifiOff } from "lucide";
import { Icon } from "../controls/Icon.tsx";
import { LINKS } from "../links.ts";
import { keyOf } from "../state/route.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

export function Notices() {
  const session = useSession();
  const refusal = session.refusal.value;
  const { readiness } = session.recipient.value;
  const obstacle = readiness?.can_run === false && readiness.detail;
  const problem = refusal?.key === keyOf(session.router.route.value) && refusal.detail;
  if (session.connection.value === "ended") {
    return (
      <p class="notice warning" role="alert">
        <Icon of={CircleAlert} />
        <span class="grow">{_("You have been signed out. What you typed is kept.")}</span>
        <a href={location.pathname + location.search}>{_("Sign in")}</a>
      </p>
    );
  }
  if (session.connection.value === "refused") {
    return (
      <p class="notice danger" role="alert">
        <Icon of={CircleAlert} />
        {_("Answers cannot stream to this address. Ask an operator to set KOINON_PUBLIC_URL to it.")}
      </p>
    );
  }
  return (
    <>
      {session.connection.value === "reconnecting" && (
        <p class="notice reconnecting" role="status">
          <Icon of={WifiOff} />
          {_("Reconnecting… Nothing is lost.")}
        </p>
      )}
      {(problem || obstacle) && (
        <p class={problem ? "notice danger" : "notice warning"} role="alert">
          <Icon of={CircleAlert} />
          <span class="grow">{problem || obstacle}</span>
          {obstacle && session.may("agents:write") && <a href={LINKS.admin}>{_("Open admin")}</a>}
        </p>
      )}
    </>
  );
}

export function Provenance() {
  const session = useSession();
  const answerer = useComputed(() => {
    const conversation = session.conversation.value;
    const { readiness } = session.recipient.value;
    return readiness ? readiness.answerer : conversation?.message(conversation.branch.value.at(-1))?.answerer;
  }).value;
  if (!answerer) return <p class="provenance" />;
  return (
    <p class="provenance">
      <span>{_("%(model)s via %(provider)s", { model: answerer.model, provider: answerer.provider })}</span>
      {answerer.is_starter ? (
        <>
          <span>{_("This is a small starter model, and is often wrong.")}</span>
          {session.may("agents:write") && <a href={LINKS.connect}>{_("Connect a better model")}</a>}
        </>
      ) : (
        !answerer.is_proved && <span>{_("This model has not been tested yet.")}</span>
      )}
    </p>
  );
}
