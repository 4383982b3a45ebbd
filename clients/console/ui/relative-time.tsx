import { useEffect, useState } from 'preact/hooks';
import { type Clock, systemClock } from '../../../shared/platform/clock/clock.ts';
import { formatRelativeTime } from './format.ts';

const UPDATE_INTERVAL_MS = 20_000;
const ABSOLUTE_TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

interface Props {
  /** An RFC 3339 time, or milliseconds since the epoch. */
  time: string | number;
  clock?: Clock;
}

/** Shows `time` relative to the current time and updates it periodically. The tooltip has the absolute time. */
export function RelativeTime({ time, clock = systemClock }: Props) {
  const [, setUpdateCount] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setUpdateCount((count) => count + 1), UPDATE_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);

  const date = new Date(time);
  return (
    <time dateTime={date.toISOString()} title={ABSOLUTE_TIME_FORMAT.format(date)}>
      {formatRelativeTime(date.getTime() - clock.now())}
    </time>
  );
}
