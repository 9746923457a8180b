// A message leaves the outbox only when the server has answered for it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { KoinonError } from "@koinon/sdk";
import fc from "fast-check";
import { type Letter, Outbox } from "../src/state/outbox.ts";
import { Store } from "../src/state/storage.ts";

test("through failures, reloads and a second tab, a message is asked once or given back once", async () => {
  const fates = fc.array(fc.constantFrom("offline", "reply lost", "signed out"), { maxLength: 6 });
  const property = fc.asyncProperty(fates, fc.boolean(), async (failures, isWelcome) => {
    const store = new Store<Letter>("outbox:");
    const asked = new Set<string>();
    const givenBack: unknown[] = [];
    const ahead = [...failures];
    const openTab = () =>
      new Outbox(store, {
        async deliver({ question }) {
          const fate = ahead.shift();
          if (isWelcome && (!fate || fate === "reply lost")) asked.add(question.client_request_id);
          if (fate)
            throw fate === "signed out" ? new KoinonError("SIGNED_OUT", "", 401) : new KoinonError("NETWORK", "");
          if (!isWelcome) throw new KoinonError("INVALID", "", 400);
        },
        refused: ({ question }) => givenBack.push(question.text),
      });

    const first = openTab();
    await first.post({}, { text: "Hello" });
    first.close();
    for (const _failure of failures) {
      const tabs = [openTab(), openTab()];
      await Promise.all(tabs.map((tab) => tab.flush()));
      for (const tab of tabs) tab.close();
    }
    assert.deepEqual([asked.size, givenBack, store.keys()], isWelcome ? [1, [], []] : [0, ["Hello"], []]);
  });
  await fc.assert(property, { seed: 1 });
});
