import { execFile } from 'node:child_process';

/** A failure only means that the process had ended already. */
function output(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    execFile(program, args, { windowsHide: true, timeout: 10_000 }, (_, stdout) => resolve(stdout));
  });
}

function taskkill(pids: readonly number[]): Promise<unknown> {
  return Promise.all(pids.map((pid) => output('taskkill', ['/pid', String(pid), '/T', '/F'])));
}

/**
 * `taskkill` finds a tree only while its root lives. Orphans still name their dead parent, and their age
 * tells them from the children of an earlier process with the same ID.
 */
export async function endTreeOnWindows(
  roots: readonly number[],
  hasExited: boolean,
  since: number,
): Promise<void> {
  if (!hasExited) await taskkill(roots);
  if (roots.length === 0) return;
  const query = [
    `Get-CimInstance Win32_Process -Filter '${roots.map((pid) => `ParentProcessId=${pid}`).join(' OR ')}'`,
    `Where-Object { ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() -ge ${since} }`,
    'ForEach-Object ProcessId',
  ].join(' | ');
  const orphans = await output('powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', query]);
  await taskkill(orphans.match(/\d+/g)?.map(Number) ?? []);
}
