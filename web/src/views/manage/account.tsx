import type { ViewProps } from "../../session";
import { Heading } from "../common/heading";
import { leave } from "../signin/entry";
import { actsAs } from "./parts";

export function Account({ user }: ViewProps) {
  const languages = user.languages.length ? ` into ${user.languages.join(", ")}` : "";
  return (
    <>
      <Heading
        title="Account"
        about={`Signed in to ${user.workspace} as ${user.name}. Role: ${user.role}${languages}.`}
      />
      <ul class="listing">
        <li>
          <div>
            <strong>Another device of yours</strong>
            <small>
              Run <code>syncline login URL</code> there, and enter its code here.
            </small>
          </div>
          <a class="button" href="#/device">
            Approve a device
          </a>
        </li>
        {actsAs(user, "editor") && (
          <li>
            <div>
              <strong>An anonymous project</strong>
              <small>Move it into this workspace before it expires.</small>
            </div>
            <a class="button" href="#/claim">
              Claim a project
            </a>
          </li>
        )}
        <li>
          <div>
            <strong>This browser</strong>
            <small>To come back, you need a new link or a token.</small>
          </div>
          <button type="button" onClick={() => leave(user)}>
            Sign out
          </button>
        </li>
      </ul>
    </>
  );
}
