// The server's own pages that the chat links to.

export const LINKS = {
  admin: "/admin/",
  basicView: "/basic/",
  connect: "/admin/connect/",
  invite: "/admin/tenants/invitation/add/",
  password: "/accounts/password/change/",
  signOut: "/accounts/logout/",
};
