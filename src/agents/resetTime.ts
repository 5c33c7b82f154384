/** Reads when a usage limit ends from the sentences in which the CLIs say so. */

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const DAY_MS = 86_400_000;
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/** In epoch milliseconds. A time with no zone is local. */
export function resetTimeIn(text: string, now: number): number | undefined {
  const epoch = /limit reached\|(\d{10})\b/i.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const duration = /(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?){1,4})/i.exec(
    text,
  )?.[1];
  if (duration) return durationFrom(now, duration);
  const moment = /(?:try again|resets?|ends)(?: at| on)? ((?:\d|[a-z]{3,9}\.? \d).{0,60})/i.exec(text)?.[1];
  return moment ? momentAfter(now, moment) : undefined;
}

function durationFrom(now: number, text: string): number | undefined {
  const parts = [...text.matchAll(/([\d.]+) ?(ms|[dhms])/gi)];
  const total = parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 1),
    0,
  );
  return total > 0 ? now + total : undefined;
}

function momentAfter(now: number, text: string): number | undefined {
  if (/^\d{4}-\d\d-\d\dT/.test(text))
    return Date.parse(/^[\dT:.+Z-]+[\dZ]/.exec(text)?.[0] ?? '') || undefined;
  const time = /(\d{1,2})(?::(\d\d))? ?([ap])m\b|(\d{1,2}):(\d\d)/i.exec(text);
  const named = /^([a-z]{3})[a-z.]* (\d{1,2})(?:st|nd|rd|th)?(?:,? (\d{4}))?/i.exec(text);
  const numeric = /^(\d{1,2})\/(\d{1,2})\/(\d{4})/.exec(text);
  const date = named ?? numeric;
  if (!time && !date) return undefined;

  const zone = /\(([\w/+-]+)\)/.exec(text)?.[1];
  const today = new Date(now + offsetAt(now, zone));
  const hour = time?.[3] ? (Number(time[1]) % 12) + (/p/i.test(time[3]) ? 12 : 0) : Number(time?.[4] ?? 0);
  const month = named
    ? MONTHS.indexOf(named[1]?.toLowerCase() ?? '')
    : Number(numeric?.[1] ?? today.getUTCMonth() + 1) - 1;
  if (month < 0) return undefined;
  const instant = (years: number, days: number): number => {
    const year = Number(date?.[3] ?? today.getUTCFullYear()) + years;
    const wall = Date.UTC(
      year,
      month,
      Number(date?.[2] ?? today.getUTCDate()) + days,
      hour,
      Number(time?.[2] ?? time?.[5] ?? 0),
    );
    return wall - offsetAt(wall - offsetAt(wall, zone), zone);
  };
  // A time that has only just passed is today's: the message is rounded to the minute.
  if (!date) return instant(0, instant(0, 0) < now - 600_000 ? 1 : 0);
  return instant(!date[3] && instant(0, 0) < now - 30 * DAY_MS ? 1 : 0, 0);
}

function offsetAt(instant: number, timeZone: string | undefined): number {
  try {
    const name = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(instant);
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  } catch (error) {
    // The message named a time zone that does not exist.
    if (!(error instanceof RangeError) || timeZone === undefined) throw error;
    return offsetAt(instant, undefined);
  }
}
