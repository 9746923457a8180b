// Keeps the end of a growing transcript in view, until the person scrolls away or selects text.

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END = 24;
const FAR_FROM_END = 120;

export function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const isAway = useSignal(false);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const closing = new AbortController();
    const options = { signal: closing.signal, passive: true };
    const distance = () => element.scrollHeight - element.scrollTop - element.clientHeight;
    let top = 0;
    let isPressed = false;

    const notePosition = () => {
      if (element.scrollTop < top && distance() > 1) isFollowing.current = false;
      else if (element.scrollTop > top && distance() < NEAR_END) isFollowing.current = true;
      top = element.scrollTop;
      isAway.value = !isFollowing.current && distance() > FAR_FROM_END;
    };
    const resized = new ResizeObserver(() => {
      // A scroll that the person has just made is not reported until the next frame.
      notePosition();
      if (isFollowing.current && !isPressed) element.scrollTop = element.scrollHeight;
      top = element.scrollTop;
    });
    resized.observe(element);
    resized.observe(element.firstElementChild);
    element.addEventListener("scroll", notePosition, options);
    // What a press opens or swaps, such as reasoning or another version, stays under the pointer.
    const stayForPress = ({ target }: Event) => {
      if ((target as Element).closest("summary, .switcher, .edit, .text-button")) isFollowing.current = false;
    };
    element.addEventListener("click", stayForPress, options);
    element.addEventListener(
      "wheel",
      ({ deltaY }) => {
        if (deltaY < 0 && element.scrollTop > 0) isFollowing.current = false;
      },
      options,
    );
    for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
      (type === "pointerdown" ? element : document).addEventListener(
        type,
        () => {
          isPressed = type === "pointerdown";
        },
        options,
      );
    }
    document.addEventListener(
      "selectionchange",
      () => {
        const isTyping = (element.getRootNode() as ShadowRoot).activeElement instanceof HTMLTextAreaElement;
        if (!isTyping && String(getSelection())) isFollowing.current = false;
      },
      options,
    );
    return () => {
      resized.disconnect();
      closing.abort();
    };
  }, []);

  const toEnd = () => {
    isFollowing.current = true;
    isAway.value = false;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };

  const stay = () => {
    isFollowing.current = false;
  };

  return { scroller, isAway, toEnd, stay };
}
