// A generated kernel, which spills registers of which only a part has an IMPLICIT_DEF. LLVM bundles those stores.

// RUN: %hipcc --offload-arch=gfx950 -S %s -o %t.s %coexec-in-clang -Werror -g -mllvm -verify-machineinstrs
// RUN: coexec-analyze --verify %t.s

#define D static __attribute__((device, always_inline))
#define BC __builtin_bit_cast
#define SH __attribute__((shared))
template<class T,int N> using Vec=T __attribute__((ext_vector_type(N)));
using H8=Vec<unsigned short,8>; using U4=Vec<unsigned,4>; using U2=Vec<unsigned,2>; using I4=Vec<int,4>; using I2=Vec<int,2>; using F2=Vec<float,2>; using F4=Vec<float,4>; using F8=Vec<float,8>; using Acc=Vec<int,4>; using FA=Vec<float,4>; using D4=Vec<double,4>;
extern "C" __attribute__((device)) int inactive(int,int) __asm("llvm.amdgcn.set.inactive.i32"); extern "C" __attribute__((device)) int wwm(int) __asm("llvm.amdgcn.strict.wwm.i32");
using GP=__attribute__((address_space(1))) void*; using LP=__attribute__((address_space(3))) void*;
enum{PN=8};
D Acc mm(U4 a,U4 b,Acc c){return __builtin_amdgcn_smfmac_i32_16x16x64_i8(BC(I2,a.xy),BC(I4,b),c,a.z,0,0);}
D void sync(){__builtin_amdgcn_fence(__ATOMIC_RELEASE,"workgroup");__builtin_amdgcn_s_barrier();__builtin_amdgcn_fence(__ATOMIC_ACQUIRE,"workgroup");}
D void atomicish(unsigned*p,unsigned v){__hip_atomic_fetch_add(p,v,__ATOMIC_RELAXED,4);}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128,128), amdgpu_waves_per_eu(8), amdgpu_num_sgpr(40))) void k(const U4*__restrict A,const U4*__restrict B,unsigned* __restrict G,unsigned*__restrict H,unsigned* O,unsigned n,unsigned m){
  SH U4 Own[4][128], X[3][128]; SH unsigned La[128], Lb[128], Dm[128];
  unsigned t=__builtin_amdgcn_workitem_id_x(), ph=0; unsigned long w=t; bool b=t&1;
  auto R=__builtin_amdgcn_make_buffer_rsrc((void*)A,0,1<<16,0x27000);
  for(int s=0;s<4;++s)Own[s][t]=t*7+s;
   
  unsigned P[PN]; for(int s=0;s<PN;++s)P[s]=t+s;
  unsigned x0=t*3+m; unsigned x1=t*5+m; unsigned x2=t*7+m; unsigned x3=t*9+m; unsigned x4=t*11+m;
  unsigned u0=m*3+n; unsigned u1=m*5+n; unsigned u2=m*7+n; unsigned u3=m*9+n; unsigned u4=m*11+n; unsigned u5=m*13+n; unsigned u6=m*15+n; unsigned u7=m*17+n; unsigned u8=m*19+n; unsigned u9=m*21+n; unsigned u10=m*23+n; unsigned u11=m*25+n; unsigned u12=m*27+n; unsigned u13=m*29+n; unsigned u14=m*31+n; unsigned u15=m*33+n; unsigned u16=m*35+n; unsigned u17=m*37+n; unsigned u18=m*39+n; unsigned u19=m*41+n; unsigned u20=m*43+n; unsigned u21=m*45+n; unsigned u22=m*47+n; unsigned u23=m*49+n; unsigned u24=m*51+n; unsigned u25=m*53+n; unsigned u26=m*55+n; unsigned u27=m*57+n; unsigned u28=m*59+n; unsigned u29=m*61+n; unsigned u30=m*63+n; unsigned u31=m*65+n; unsigned u32=m*67+n; unsigned u33=m*69+n; unsigned u34=m*71+n; unsigned u35=m*73+n; unsigned u36=m*75+n; unsigned u37=m*77+n; unsigned u38=m*79+n; unsigned u39=m*81+n; unsigned u40=m*83+n; unsigned u41=m*85+n; unsigned u42=m*87+n; unsigned u43=m*89+n; unsigned u44=m*91+n; unsigned u45=m*93+n; unsigned u46=m*95+n; unsigned u47=m*97+n; unsigned u48=m*99+n; unsigned u49=m*101+n; unsigned u50=m*103+n; unsigned u51=m*105+n; unsigned u52=m*107+n; unsigned u53=m*109+n; unsigned u54=m*111+n; unsigned u55=m*113+n; unsigned u56=m*115+n; unsigned u57=m*117+n; unsigned u58=m*119+n; unsigned u59=m*121+n; unsigned u60=m*123+n; unsigned u61=m*125+n; unsigned u62=m*127+n; unsigned u63=m*129+n; unsigned u64=m*131+n; unsigned u65=m*133+n; unsigned u66=m*135+n; unsigned u67=m*137+n; unsigned u68=m*139+n; unsigned u69=m*141+n; unsigned u70=m*143+n; unsigned u71=m*145+n; unsigned u72=m*147+n; unsigned u73=m*149+n; unsigned u74=m*151+n; unsigned u75=m*153+n; unsigned u76=m*155+n; unsigned u77=m*157+n; unsigned u78=m*159+n; unsigned u79=m*161+n; unsigned u80=m*163+n; unsigned u81=m*165+n; unsigned u82=m*167+n; unsigned u83=m*169+n; unsigned u84=m*171+n; unsigned u85=m*173+n; unsigned u86=m*175+n; unsigned u87=m*177+n; unsigned u88=m*179+n; unsigned u89=m*181+n;
  U4 v0=B[t+0]; U4 v1=t+1; U4 v2=t+2; U4 v3=B[t+384]; U4 v4=t+4;
  F4 f0=BC(F4,B[t+5]); F4 f1=BC(F4,B[t+6]);
  Acc c0=(int)t+0; Acc c1=(int)t+1; Acc c2=0; Acc c3=0; Acc c4=0;
  const U4*p1=A+t; unsigned o2=t*16+m*64; unsigned o3=t*16+m*64;
  _Pragma("unroll 1") for(unsigned i=n;i-->0;){
    c3=mm(v2,v2,c3);
    c0=mm(v1,v2,c0);
    c4=mm(v1,v2,c4);
    u0=(u0>>1)^u56;u1=(u1>>1)^u45;u3=(u3>>1)^u45;u4=(u4>>1)^u55;u5=(u5>>1)^u42;u6=(u6>>1)^u19;u7=(u7>>1)^u53;u9=(u9>>1)^u74;u10=(u10>>1)^u20;u11=(u11>>1)^u39;u13=(u13>>1)^u30;u14=(u14>>1)^u38;u15=(u15>>1)^u6;u17=(u17>>1)^u87;u18=(u18>>1)^u80;u19=(u19>>1)^u54;u21=(u21>>1)^u77;u22=(u22>>1)^u83;u24=(u24>>1)^u86;u25=(u25>>1)^u28;u26=(u26>>1)^u68;u28=(u28>>1)^u24;u30=(u30>>1)^u0;u32=(u32>>1)^u18;u33=(u33>>1)^u7;u34=(u34>>1)^u13;u37=(u37>>1)^u31;u38=(u38>>1)^u38;u39=(u39>>1)^u78;u40=(u40>>1)^u63;u44=(u44>>1)^u78;u45=(u45>>1)^u24;u47=(u47>>1)^u35;u52=(u52>>1)^u33;u53=(u53>>1)^u69;u55=(u55>>1)^u37;u56=(u56>>1)^u16;u59=(u59>>1)^u53;u61=(u61>>1)^u10;u63=(u63>>1)^u70;u64=(u64>>1)^u62;u66=(u66>>1)^u48;u67=(u67>>1)^u57;u69=(u69>>1)^u57;u70=(u70>>1)^u6;u73=(u73>>1)^u76;u74=(u74>>1)^u58;u75=(u75>>1)^u33;u78=(u78>>1)^u18;u79=(u79>>1)^u81;u80=(u80>>1)^u10;u81=(u81>>1)^u4;u83=(u83>>1)^u58;u84=(u84>>1)^u9;u87=(u87>>1)^u42;
    c3=mm(v3,v4,c3);
    if(((i+m)&3)==0){v4=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o2+(t&8)*m*16,0,0));o2+=m*16; v2=Own[2][t]; v3.zw=((const U2*)B)[(t^i)+128];}
    c4=mm(v4,v3,c4);
    if((t>=m*32+i*8)&&(t>=m*32+i*8)){G[(i&3)*128+t]=x4; v3=Own[(i&3)][t];}
    c2=mm(v3,v3,c2);
    v2=A[t*m+i];
    u1=(u1>>1)^u33;u2=(u2>>1)^u55;u3=(u3>>1)^u55;u4=(u4>>1)^u12;u5=(u5>>1)^u56;u6=(u6>>1)^u10;u7=(u7>>1)^u17;u8=(u8>>1)^u18;u9=(u9>>1)^u20;u10=(u10>>1)^u44;u11=(u11>>1)^u22;u13=(u13>>1)^u9;u14=(u14>>1)^u71;u15=(u15>>1)^u47;u16=(u16>>1)^u50;u17=(u17>>1)^u63;u18=(u18>>1)^u55;u19=(u19>>1)^u54;u21=(u21>>1)^u32;u22=(u22>>1)^u29;u23=(u23>>1)^u38;u24=(u24>>1)^u7;u25=(u25>>1)^u24;u27=(u27>>1)^u87;u28=(u28>>1)^u86;u29=(u29>>1)^u55;u30=(u30>>1)^u22;u31=(u31>>1)^u87;u32=(u32>>1)^u49;u34=(u34>>1)^u79;u35=(u35>>1)^u63;u36=(u36>>1)^u67;u38=(u38>>1)^u55;u40=(u40>>1)^u32;u41=(u41>>1)^u50;u43=(u43>>1)^u1;u45=(u45>>1)^u80;u46=(u46>>1)^u72;u48=(u48>>1)^u35;u49=(u49>>1)^u29;u53=(u53>>1)^u36;u55=(u55>>1)^u68;u57=(u57>>1)^u54;u58=(u58>>1)^u29;u59=(u59>>1)^u20;u60=(u60>>1)^u61;u62=(u62>>1)^u66;u63=(u63>>1)^u21;u64=(u64>>1)^u15;u65=(u65>>1)^u3;u66=(u66>>1)^u57;u68=(u68>>1)^u14;u70=(u70>>1)^u72;u71=(u71>>1)^u58;u72=(u72>>1)^u44;u74=(u74>>1)^u29;u75=(u75>>1)^u56;u76=(u76>>1)^u36;u77=(u77>>1)^u50;u80=(u80>>1)^u2;u81=(u81>>1)^u21;u82=(u82>>1)^u29;u83=(u83>>1)^u8;u84=(u84>>1)^u33;u85=(u85>>1)^u65;u86=(u86>>1)^u29;u87=(u87>>1)^u14;u89=(u89>>1)^u69;
    if(i*3+1==m)break;
    c2=mm(v2,v4,c2);
    v0=v3.yxwz;
    v4.x=v0.z-v4.w;
    c1=mm(v3,v2,c1);
    c1=mm(v4,v4,c1);
    if(m&2){v4=A[x3&255];}
    v2=Own[(i&3)][t];
    if(t/64==(i&1)){v1.xy=((const U2*)B)[(i+1)*m*4+t]; x1=((const unsigned short*)B)[(t^i)+128]|((const unsigned short*)B)[(i+1)*m*4+t+777]<<16; x3+=P[u77%PN];}
    if(t<m*8){Own[(i&3)][t]=v2; v4.zw=((const U2*)B)[(i*m+t)&1023];}
    if((t&3)==(i&7)){v0=Own[(x3&3)][t]; if(i+1<n){x3+=G[2*128+t];}}
    b=!b&&(t+i*16<m*9);x2+=b;
    if(t>=m*32+i*8){x3+=((const unsigned*)B)[t*m+i]; x1+=P[i%PN]; w+=(unsigned long)x0*0x80000001u; if(((i+m)&3)==0){v4.z=v2.w; v0=A[(t^i)+256]; x1=x4^x3; {unsigned s=x2;x2=x1;x1=s;}} v2=*p1; p1+=128;}
    v4=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o3+(t&8)*m*16,0,0));o3+=m*16;
  }
  out:;
  sync();   
  unsigned h=w^w>>32^b; h=h*33+x0; h=h*33+x1; h=h*33+x2; h=h*33+x4; h=h*33+u0; h=h*33+u1; h=h*33+u3; h=h*33+u4; h=h*33+u5; h=h*33+u7; h=h*33+u8; h=h*33+u10; h=h*33+u11; h=h*33+u12; h=h*33+u13; h=h*33+u14; h=h*33+u15; h=h*33+u17; h=h*33+u19; h=h*33+u20; h=h*33+u21; h=h*33+u22; h=h*33+u23; h=h*33+u24; h=h*33+u25; h=h*33+u26; h=h*33+u27; h=h*33+u28; h=h*33+u29; h=h*33+u30; h=h*33+u31; h=h*33+u32; h=h*33+u33; h=h*33+u34; h=h*33+u35; h=h*33+u36; h=h*33+u37; h=h*33+u38; h=h*33+u41; h=h*33+u42; h=h*33+u43; h=h*33+u44; h=h*33+u45; h=h*33+u46; h=h*33+u49; h=h*33+u50; h=h*33+u51; h=h*33+u52; h=h*33+u53; h=h*33+u54; h=h*33+u55; h=h*33+u56; h=h*33+u58; h=h*33+u59; h=h*33+u60; h=h*33+u61; h=h*33+u62; h=h*33+u63; h=h*33+u64; h=h*33+u65; h=h*33+u66; h=h*33+u67; h=h*33+u68; h=h*33+u69; h=h*33+u70; h=h*33+u71; h=h*33+u72; h=h*33+u73; h=h*33+u74; h=h*33+u75; h=h*33+u76; h=h*33+u77; h=h*33+u79; h=h*33+u80; h=h*33+u82; h=h*33+u83; h=h*33+u84; h=h*33+u85; h=h*33+u86; h=h*33+u87; h=h*33+u88; h=h*33+v0.x+(v0.y^v0.z*3)+v0.w*5; h=h*33+v1.x+(v1.y^v1.z*3)+v1.w*5; h=h*33+v2.x+(v2.y^v2.z*3)+v2.w*5; h=h*33+v3.x+(v3.y^v3.z*3)+v3.w*5;
  ((F4*)O)[38400+t]=f0; h+=Own[m&3][t].x+Own[n&3][t].w;  h+=P[m%PN];
  O[t]=h; ((Acc*)O)[128+t]=c0; ((Acc*)O)[256+t]=c1; ((Acc*)O)[384+t]=c2^(int)h; ((Acc*)O)[512+t]=c3^(int)h; ((Acc*)O)[640+t]=c4^(int)h;
}
