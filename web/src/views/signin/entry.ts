import { ApiError, api, token } from "../../api";
import { recall, remember } from "../../server";
import { signIn, signOut, type User } from "../../session";

const BY_LINK = "signed in by link";

export const redeem = async (code: string) =>
  (await api<{ token: string }>("POST", "/auth/join", { body: { code }, token: null })).token;

export const holderOf = (secret: string | null) => api<User>("GET", "/auth/me", { token: secret });

export function adopt(redeemed: string): void {
  signIn(redeemed);
  remember(BY_LINK, true);
}

/** If this fails, the token can still be revoked from the list. */
export function revoke(secret: string | null, holder: User): void {
  api("DELETE", `/${holder.workspace}/tokens/${holder.token_id}?made=keep`, { token: secret }).catch(
    () => {},
  );
}

export const isRefusal = (error: unknown) => error instanceof ApiError && error.status === 401;

/** Takes a token, or a pasted sign-in link. */
export async function enter(secret: string): Promise<void> {
  const code = /#\/join\/(\w+)/.exec(secret)?.[1];
  if (code) return adopt(await redeem(code));
  if (secret.startsWith("clm_"))
    throw new Error("That is a claim token. Sign in first, and then claim its project.");
  const wrong = new Error("That token is wrong, expired or revoked.");
  if (!/^[!-~]+$/.test(secret)) throw wrong;
  await holderOf(secret).catch((error) => Promise.reject(isRefusal(error) ? wrong : error));
  signIn(secret);
}

/** A link's token is this browser's alone, so it ends too. A pasted token may be in use elsewhere. */
export function leave(user?: User): void {
  if (user && recall(BY_LINK)) revoke(token.value, user);
  signOut();
}
