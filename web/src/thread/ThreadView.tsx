// The main pane: a new chat or an open thread, above the one composer that they share.

import { MessageCircleOff } from "lucide";
import { Icon } from "../controls/Icon.tsx";
import { Link } from "../controls/Link.tsx";
import { explain, useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { Announcer } from "./Announcer.tsx";
import { Composer } from "./Composer.tsx";
import { Notices, Provenance } from "./Notices.tsx";
import { Transcript } from "./Transcript.tsx";
import { Greeting, Suggestions } from "./Welcome.tsx";

export function ThreadView() {
  const session = useSession();
  const conversation = session.conversation.value;
  const failure = conversation?.failure.value;
  const isEmpty = !conversation && !session.pending.value;
  if (failure) {
    return (
      <div class="empty" role="alert">
        <Icon of={MessageCircleOff} />
        <h2>{_("This chat cannot be opened")}</h2>
        <p>{failure.status >= 500 ? explain(failure) : _("It was deleted, or it is not yours to read.")}</p>
        <Link to={{}} class="button primary">
          {_("Start a new chat")}
        </Link>
      </div>
    );
  }
  return (
    <div class={isEmpty ? "thread is-empty" : "thread"}>
      {isEmpty ? <Greeting /> : <Transcript key={conversation?.id} conversation={conversation} />}
      <div class="dock column">
        <Notices />
        <Composer />
        <Provenance />
      </div>
      {isEmpty && <Suggestions />}
      <Announcer />
    </div>
  );
}
