// The types that the page's comments name. No browser loads this file.
// `make lint-page` makes build/openapi.d.ts from the server's own description, and checks the page against it.

import type { components, paths } from "../../build/openapi";

type Part<T, K extends string> = K extends keyof T
  ? [NonNullable<T[K]>] extends [never]
    ? unknown
    : NonNullable<T[K]>
  : unknown;
type Operation<M extends Method, P> = Part<Part<paths, P & string>, Lowercase<M>>;
type Content<T, MediaType extends string> = Part<Part<T, "content">, MediaType>;
type Response<M extends Method, P, Status> =
  Operation<M, P> extends { responses: infer R } ? R[Status & keyof R] : never;

// The description calls a file a string. A field that may be repeated also takes one value.
type Sent<Name, Value> = Name extends "image" | "table"
  ? Blob | Blob[]
  : Value extends (infer One)[]
    ? One | One[]
    : Value | (Value extends undefined ? null : never);
type Form<T> = { [Name in keyof T]: Sent<Name, T[Name]> | (undefined extends T[Name] ? null : never) };

declare global {
  // The API
  type Api = components["schemas"];
  type Method = "GET" | "POST" | "DELETE";
  type Path<M extends Method> = { [P in keyof paths]: unknown extends Operation<M, P> ? never : P }[keyof paths];
  type Fields<M extends Method, P> = Form<
    Part<Part<Operation<M, P>, "parameters">, "path"> &
      Part<Part<Operation<M, P>, "parameters">, "query"> &
      Content<Part<Operation<M, P>, "requestBody">, "multipart/form-data">
  >;
  // The server refuses an unknown field, which TypeScript would let through in an object that is spread.
  type Known<Given, M extends Method, P> = Given & { [Name in Exclude<keyof Given, keyof Fields<M, P>>]: never };
  type Reply<M extends Method, P> = Content<Response<M, P, 200 | 201>, "application/json">;
  type Problem = Content<Response<"GET", "/info", "4XX">, "application/problem+json">;
  type ProblemKind = Problem["type"] extends `urn:passerby:problem:${infer Kind}` ? Kind : never;

  type Crop = Api["Record"];
  type Match = Api["Match"];
  type WholeCase = Api["WholeCase"];
  type Verdict = NonNullable<Match["verdict"]>;
  type Mark = Api["Marked"]["mark"];
  // A crop that may stand for its whole track.
  type Sighting = Crop & Partial<Pick<Match, "span" | "playback_url">>;
  type Pictured = Pick<Api["Case"], "image_url"> &
    Partial<Pick<Crop, "track"> & Pick<Api["Case"], "right" | "deleted">>;

  // The page
  type Child = Node | string | false | 0 | null | undefined | Child[];
  type Attributes = Record<string, unknown>;
  type Time = string | number | Date;
  type Box = number[]; // left, top, right and bottom, in pixels
  type Filter = { words: string; clear: () => unknown };
  // What to say once some work has ended, if anything.
  // biome-ignore lint/suspicious/noConfusingVoidType: it is what a function with no result gives.
  type Said = string | false | null | void;

  interface Tab {
    element: HTMLElement;
    // Called each time that the tab is shown; `afresh` if by its own link, and not by Back.
    enter?: (params: URLSearchParams, afresh: boolean) => unknown;
    // Called whenever crops on show may have been deleted or labelled elsewhere.
    recheck?: () => Promise<unknown>;
    // Moves the focus to its main content.
    skip?: () => void;
  }

  function SwaggerUIBundle(options: object): unknown;
}
