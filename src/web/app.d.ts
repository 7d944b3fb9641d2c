// Types that only the app has. The API's messages are generated into types.d.ts.

declare namespace Api {
  /** A row of a terminal. */
  type Line = Span[];
  /** An answer, before it names its request. */
  type Verdict = Omit<Answer, "id">;
}

/** What this browser keeps between visits. */
interface Saved {
  machines: Pairing[];
  /** The app lock's passkey, while the lock is wanted. */
  passkey: { id: string; public_key: string } | null;
  /** The kinds of alert that are turned off. */
  muted: string[];
  /** Whether a notification may show the work. */
  details: boolean;
  /** The key that the push subscription is tied to: a raw point, and PKCS #8 in base64url. */
  vapid: { public: ArrayBuffer; private: string } | null;
  /** The ids of the machines that hold the subscription. */
  wakers: string[];
  /** What encrypts drafts under app lock, until a machine gives a key. */
  draftKey: CryptoKey | null;
}

/** One machine's credential, and what it last said of itself. */
interface Pairing extends Api.Claimed {
  /** Its address, ending in a slash. */
  base: string;
  /** Whether the machine asks for a passkey. */
  lock?: boolean;
  /** The machines that had joined it, so that a link to one leads somewhere before it has connected. */
  joined?: Api.JoinedMachine[];
  /** Made without the passkey, so the lock does not cover it until the next unlock. */
  addedWhileLocked?: boolean;
  /** A new name for this phone that the machine has yet to hear. */
  rename?: string;
}

/** A piece of the page that can bring itself up to date. */
interface View {
  el: HTMLElement;
  update?: () => void;
}

/** What the router shows. */
interface Page extends View {
  title: string;
  /** Called when another takes its place. */
  leave?: () => void;
}

// Chromium has it; TypeScript's library does not.
declare class BarcodeDetector {
  constructor(options: { formats: string[] });
  detect(source: HTMLVideoElement): Promise<{ rawValue: string }[]>;
}

/** The element that a spec such as `button.primary` makes. */
type Tagged<S extends string> = S extends `${infer Tag}.${string}`
  ? Tagged<Tag>
  : S extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[S]
    : HTMLElement;
