import type * as vscode from 'vscode';
import { RunEnd } from '../engine/protocol';

export function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort(new RunEnd('stopped', 'Cancelled.')));
  return controller.signal;
}
