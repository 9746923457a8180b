// A real link to a view, so that it also opens in a new tab.

import type { ComponentChildren } from "preact";
import type { Route } from "../state/route.ts";
import { useSession } from "../state/session.ts";

interface Props {
  to: Route;
  class?: string;
  title?: string;
  isCurrent?: boolean;
  children: ComponentChildren;
}

export function Link({ to, isCurrent, ...rest }: Props) {
  const { router } = useSession();
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    router.go({ ...to });
  };
  return <a href={router.href(to)} aria-current={isCurrent ? "page" : undefined} onClick={follow} {...rest} />;
}
