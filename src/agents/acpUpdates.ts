/** Reads what an ACP agent says and does, and answers its requests for permission. */
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { Access } from './adapter';
import type { Session } from './session';

const READS = ['read', 'search', 'think'];

export class AcpUpdates {
  /** A request for permission need not repeat what the tool call has said. */
  private readonly kinds = new Map<string, string>();
  private messageId?: string | null;

  constructor(
    private readonly access: Access,
    private readonly session: Session,
    private readonly mask: (text: string) => string,
  ) {}

  read(update: SessionUpdate): void {
    const { session, mask } = this;
    if (update.sessionUpdate === 'agent_message_chunk') {
      if (update.messageId && update.messageId !== this.messageId) session.endLine();
      this.messageId = update.messageId ?? this.messageId;
      if (update.content.type === 'text') session.sayMore(update.content.text);
    } else if (update.sessionUpdate === 'tool_call') {
      if (update.kind) this.kinds.set(update.toolCallId, update.kind);
      session.tool(update.kind ?? 'tool', mask(update.title));
    } else if (update.sessionUpdate === 'tool_call_update' && update.status !== 'in_progress') {
      session.endLine();
      for (const part of update.content ?? [])
        if (part.type === 'content' && part.content.type === 'text')
          session.toolOutput(mask(part.content.text));
    } else if (update.sessionUpdate === 'usage_update') {
      if (update.cost?.currency === 'USD') session.usage.costUsd = update.cost.amount;
      // Where messages have no IDs, a thought or a plan stands between two of them.
    } else if (!this.messageId && ['agent_thought_chunk', 'plan'].includes(update.sessionUpdate))
      session.endLine();
  }

  /** Nobody is there to ask. No answer is "always", which the agent would remember for the user's own sessions. */
  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const kind = toolCall.kind ?? this.kinds.get(toolCall.toolCallId);
    const isAllowed =
      this.access !== 'read-only' || (kind ? READS.includes(kind) : !looksLikeWrite(toolCall));
    const option = options.find((each) => each.kind === (isAllowed ? 'allow_once' : 'reject_once'));
    if (isAllowed && option) this.session.tool(kind ?? 'tool', this.mask(toolCall.title ?? ''));
    else this.session.denied(this.mask(toolCall.title ?? 'a tool'));
    return {
      outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
    };
  }
}

/** A write that this misses is undone with the rest of a reviewer's changes. */
function looksLikeWrite({ title, content, rawInput }: ToolCallUpdate): boolean {
  const keys = Object.keys(rawInput ?? {}).join(' ');
  return (
    content?.some(({ type }) => type !== 'content') === true ||
    /command|content|new_?(?:string|text)|patch/i.test(keys) ||
    /^\W*(?:write|edit|create|delete|remove|move|run|exec|bash|shell)/i.test(title ?? '')
  );
}
