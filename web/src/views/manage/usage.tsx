import { useState } from "preact/hooks";
import { api } from "../../api";
import type { ViewProps } from "../../session";
import { Loaded, useLoad } from "../../ui/load";
import { Problem } from "../common/action";
import { bytes, number } from "../common/format";
import { Heading } from "../common/heading";
import { BarChart } from "./chart";

const MONTHS = 12;

function dollars(usd: number): string {
  const digits = usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

const FIGURES = {
  commits: { title: "Commits", format: number },
  stored_bytes: { title: "Stored", format: bytes },
  characters: { title: "Characters translated", format: number },
  cost_usd: { title: "Cost", format: dollars },
  requests: { title: "Requests", format: number },
  messages: { title: "Messages", format: number },
  connection_minutes: { title: "Connection minutes", format: number },
  moved_bytes: { title: "Data moved", format: bytes },
};
type Figure = keyof typeof FIGURES;
const NAMES = Object.keys(FIGURES) as Figure[];

/** As in wire/usage.py. */
interface Report {
  projects: number;
  suspended?: string | null;
  quotas: Partial<Record<Figure | "projects", number | null>>;
  months: ({ month: string } & Record<Figure, number>)[];
  estimates: string[];
}

const monthName = (month: string, style: Intl.DateTimeFormatOptions) =>
  new Date(month).toLocaleDateString(undefined, { ...style, timeZone: "UTC" });

export function Usage({ user }: ViewProps) {
  const report = useLoad(
    () => api<Report>("GET", `/${user.workspace}/usage`, { query: { months: MONTHS } }),
    [],
  );
  return (
    <>
      <Heading
        title="Usage"
        about={`All of ${user.workspace}, this month in UTC. Choose a figure to see its year.`}
      />
      <Loaded load={report}>{(it) => <Figures {...it} />}</Loaded>
    </>
  );
}

function Figures({ projects, suspended, quotas, months, estimates }: Report) {
  const [shown, setShown] = useState<Figure>("commits");
  const titleOf = (name: Figure) => FIGURES[name].title + (estimates.includes(name) ? " (estimate)" : "");
  const fullName = (month: string) => monthName(month, { month: "long", year: "numeric" });
  return (
    <>
      {suspended != null && (
        <Problem text={`This workspace is suspended, and takes no changes. ${suspended}`} />
      )}
      <div class="figures">
        {NAMES.map((name) => {
          const [{ title, format }, quota] = [FIGURES[name], quotas[name]];
          return (
            <button key={name} type="button" aria-pressed={name === shown} onClick={() => setShown(name)}>
              <span>{title}</span>
              <strong>{format(months.at(-1)?.[name] ?? 0)}</strong>
              <small>
                {estimates.includes(name) ? "estimate" : quota == null ? "exact" : `of ${format(quota)}`}
              </small>
            </button>
          );
        })}
      </div>
      <section class="card">
        <h2>{titleOf(shown)} by month</h2>
        <BarChart
          title={`${titleOf(shown)} by month`}
          isEstimate={estimates.includes(shown)}
          base={FIGURES[shown].format === bytes ? 1024 : 10}
          format={FIGURES[shown].format}
          bars={months.map((it) => ({
            label: monthName(it.month, { month: "short" }),
            name: fullName(it.month),
            value: it[shown],
          }))}
        />
      </section>
      {quotas.projects != null && (
        <p class="muted">
          Projects: {number(projects)} of {number(quotas.projects)}.
        </p>
      )}
      <div class="unseen">
        <table>
          <caption>Usage by month</caption>
          <thead>
            <tr>
              <th scope="col">Month</th>
              {NAMES.map((name) => (
                <th key={name} scope="col">
                  {titleOf(name)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {months.toReversed().map((it) => (
              <tr key={it.month}>
                <th scope="row">{fullName(it.month)}</th>
                {NAMES.map((name) => (
                  <td key={name}>{FIGURES[name].format(it[name])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
