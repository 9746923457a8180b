// What a question's view needs to show files. The rest is fetched with the first question that has any.

import type { Message } from "@koinon/sdk";
import { lazy } from "../controls/lazy.tsx";

export const filesOf = ({ parts }: Message) => parts.filter((part) => part.type === "file");

export const QuestionFiles = lazy(async () => (await import("./QuestionFiles.tsx")).QuestionFiles);
export const Mentions = lazy(async () => (await import("./QuestionFiles.tsx")).Mentions);
