// What build.mjs turns these imports into.

declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.po" {
  const catalogue: Record<string, string>;
  export default catalogue;
}

declare module "*.svg" {
  const dataUrl: string;
  export default dataUrl;
}
