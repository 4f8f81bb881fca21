import { href } from "../../router";
import type { User } from "../../session";
import { counted, number } from "../common/format";
import { Heading } from "../common/heading";
import { languageName, mayTranslate } from "../common/language";
import type { Coverage, CoverageReply } from "./strings";

/** Rounded down, so that 100% means all. */
const percent = ({ total, translated }: Coverage) => (total ? Math.floor((100 * translated) / total) : 0);

export function CoverageBar({ coverage }: { coverage: Coverage }) {
  const { total, translated, stale } = coverage;
  const width = (count: number) => ({ width: `${(100 * count) / (total || 1)}%` });
  return (
    <div class="coverage">
      <div class="bar" aria-hidden="true">
        <span style={width(translated - stale)} />
        <span class="stale" style={width(stale)} />
      </div>
      <span>
        <strong>{percent(coverage)}%</strong>{" "}
        <span class="muted">
          {number(translated)} of {number(total)} translated
        </span>
      </span>
    </div>
  );
}

export function Languages({ reply, user }: { reply: CoverageReply; user: User }) {
  const languages = Object.entries(reply.languages).sort(
    ([one], [other]) => Number(mayTranslate(user, other)) - Number(mayTranslate(user, one)),
  );
  return (
    <div class="page">
      <Heading title="Translate" about={`From ${languageName(reply.source_language)}. Choose a language.`} />
      {languages.length ? (
        <ul class="languages" aria-label="Languages">
          {languages.map(([code, coverage]) => (
            <li key={code} class="card">
              <a href={href("translate", code)}>{languageName(code)}</a>
              <CoverageBar coverage={coverage} />
              <div class="row">
                {coverage.stale > 0 && <span class="badge warning">{number(coverage.stale)} stale</span>}
                {coverage.drafts > 0 && <span class="badge">{counted(coverage.drafts, "draft")}</span>}
                {coverage.conflicts > 0 && (
                  <span class="badge error">{counted(coverage.conflicts, "conflict")}</span>
                )}
                {!mayTranslate(user, code) && <span class="badge">Read only</span>}
              </div>
            </li>
          ))}
        </ul>
      ) : (
        <p class="empty">
          This project has no target languages yet. An owner can add them under{" "}
          <a href={href("manage")}>Manage</a>. Strings come from a repository, by <code>syncline push</code>.
        </p>
      )}
    </div>
  );
}
