// Threads as rows, and the recent ones grouped by age.

import type { Thread } from "@koinon/sdk";
import { Ellipsis } from "lucide";
import { Link } from "../controls/Link.tsx";
import { LoadMore } from "../controls/LoadMore.tsx";
import { Menu } from "../controls/Menu.tsx";
import { useSession } from "../state/session.ts";
import { _, language } from "../translation.ts";
import { ThreadActions } from "./ThreadActions.tsx";

export function RecentThreads() {
  const { threads } = useSession();
  const recent = threads.recent.value;
  if (!recent.length) return <p class="hint">{_("Your chats will appear here. Only you can read them.")}</p>;
  return (
    <>
      {[...Map.groupBy(recent, ageOf)].map(([age, group]) => (
        <div key={age}>
          <h2>{age}</h2>
          <ul>
            {group.map((thread) => (
              <ThreadRow key={thread.id} thread={thread} />
            ))}
          </ul>
        </div>
      ))}
      {threads.next.value && (
        <LoadMore key={threads.next.value} label={_("Show more")} load={() => threads.loadMore()} />
      )}
    </>
  );
}

function ageOf(thread: Thread): string {
  const date = new Date(thread.updated_at);
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - date.getTime()) / 86_400_000);
  if (days <= 0) return _("Today");
  if (days === 1) return _("Yesterday");
  if (days <= 7) return _("Previous 7 days");
  if (days <= 30) return _("Previous 30 days");
  return date.toLocaleDateString(language(), { month: "long", year: "numeric" });
}

export function ThreadRow({ thread }: { thread: Thread }) {
  const { router } = useSession();
  const title = thread.title || _("New chat");
  return (
    <li class="row">
      <Link to={{ thread: thread.id }} class="grow" title={title} isCurrent={router.route.value.thread === thread.id}>
        {title}
      </Link>
      <Menu label={_("Options for %(title)s", { title })} icon={Ellipsis}>
        <ThreadActions thread={thread} />
      </Menu>
    </li>
  );
}
